"""Function words by language. They are dropped, and they tell which language a text is in."""

# Stored entries refer to a language by its index here, so add new ones at the end.
_WORDS = {
    "english": """a about above across after again against ago all almost along already also
        although always am among amongst an and another any anybody anyone anything anyway are
        around as at be because been before behind being below beside besides between beyond both
        but by can cannot could despite did do does doing done down during each eg either else
        enough etc even ever every everybody everyone everything few for from further furthermore
        had has have having he hence her here hers herself him himself his how however i ie if in
        indeed instead into is it its itself just least less many may maybe me might more moreover
        most much must my myself neither never nevertheless no nobody none nor not nothing now of
        off often on once one ones only onto or other others otherwise ought our ours ourselves
        out over own per perhaps quite rather really same several shall she should since so some
        somebody someone something sometimes somewhat still such than that the their theirs them
        themselves then there thereby therefore these they this those though through throughout
        thus till to too toward towards under unless until up upon us very via vs was we were what
        whatever when whenever where whereas wherever whether which while whilst who whoever whom
        whose why will with within without would yes yet you your yours yourself yourselves""",
    "arabic": """في من على إلى الى عن مع أن ان إن أو او ثم لا لم لن ما ماذا هل قد لقد كان كانت يكون
        هو هي هم نحن أنا أنت هذا هذه ذلك تلك الذي التي الذين كل بعض بعد قبل بين عند حتى إذا اذا
        لكن كما أي غير حيث منذ خلال أيضا له لها به بها فيه فيها عليه منها أنه وفي ومن وهو وقد""",
    "armenian": """և եւ ու է են էր էին եմ ես ենք եք որ որը այս այդ այն նա նրա նրանք մենք դու իր ի
        մեջ վրա համար հետ մասին չի չէ կամ բայց իսկ էլ նաև թե եթե ինչ երբ ըստ հետո""",
    "basque": """eta da dira du dute zen ziren zuen zuten ez bai bat batzuk hau hori hura hauek
        horiek ni zu gu zuek bere beren edo baina ere izan dago daude zer nor non noiz nola arte
        gabe baino oso hemen han dela duen ditu""",
    "catalan": """el la els les un una uns unes de del dels al als amb per pel en que què qui com on
        quan no més però si és són era ha han hi ho va van ser estar està aquest aquesta aquests
        això jo tu ell ella ells nosaltres em es li seu seva seus tot tots també molt entre sobre
        fins sense perquè ja""",
    "czech": """se si je jsou byl byla bylo byli být bude by jsem jsme jste na ve do od po pro při
        za ze ke před nad pod mezi bez že ale nebo ani aby když jako jak co kdo kde který která
        které kteří ten ta to tento tato toho tom tím on ona oni my vy já jeho její jejich své není
        už jen také tak ještě však až podle""",
    "danish": """og at det den de en et er var være været har havde have blev bliver til på af for
        med om fra ved efter over under ud op som der ikke jeg du han hun vi dem mig dig sig os min
        sin hans hendes deres kan skal vil kunne skulle ville men eller hvis når da så også her hvad
        hvor hvem denne dette disse noget nogle alle meget nu kun end mod""",
    "dutch": """de het een en van in op te aan met voor door bij naar uit over om tot tegen onder na
        is zijn was waren ben heeft hebben had wordt worden werd zal zou kan kunnen moet wil dat die
        dit deze ik je jij hij zij ze we wij hem haar hun ons mijn zich er niet geen ook nog maar of
        als dan want omdat wat wie waar hoe al wel nu zo meer veel hier daar toen""",
    "esperanto": """la kaj de en al el por kun pri sur per da ke ne jes estas estis estos esti mi vi
        li ŝi ĝi ni ili oni sia tiu tio kiu kio kiel kiam sed aŭ se ĉar ankaŭ nur pli tre ĉi ĉiu""",
    "estonian": """ja ning ei on oli olla ole olen et kui aga või ka see seda selle need mis kes kus
        ma mina sa ta tema me meie nad nemad oma siis nii veel juba ainult kas sest üle pärast enne
        kuid mida pole ega""",
    "finnish": """ja on ei oli ovat olla ole ollut olisi olen että kun jos mutta tai sekä myös kuin
        niin se sen sitä siitä ne niiden tämä tämän tätä nämä hän hänen he minä sinä me te joka
        jotka jonka mikä mitä kuka miten miksi nyt jo vielä vain mukaan kanssa jälkeen ennen eli
        koska vaikka kaikki sitten voi eikä""",
    "french": """le la les un une des du de au aux et ou mais donc ni car que qui quoi dont où ce
        cet cette ces cela ça celui celle ceux je tu il elle on nous vous ils elles me te se lui
        leur leurs eux moi toi mon ma mes ta tes son sa ses notre nos votre vos en dans sur sous
        avec sans pour par chez vers entre depuis pendant avant après contre selon ne pas plus
        moins très trop aussi encore déjà alors ainsi si comme quand comment pourquoi tout tous
        toute toutes même autre autres chaque est sont suis sommes êtes était étaient été être sera
        seront serait soit ai as ont avons avez avait avaient avoir aura aurait eu peut peuvent doit
        fait bien ici là puis lors parce quel quelle quelques""",
    "german": """der die das den dem des ein eine einen einem einer eines und oder aber sondern denn
        doch dass daß weil wenn ob als wie wo was wer wann warum ich du er sie es wir ihr mich mir
        dich dir ihn ihm ihnen uns euch sich man mein meine dein sein seine seinen seinem seiner
        seines ihre ihren ihrem ihrer ihres unser unsere dieser diese dieses diesen diesem dies jene
        jeder jede jeden alle allem allen aller alles andere anderen einige viel viele mehr kein
        keine keinen nicht nichts etwas in im ins an am auf aus bei beim mit nach seit von vom vor
        zu zum zur für gegen ohne um durch über unter zwischen hinter neben bis ab wegen während
        laut ist sind bin bist war waren sei seien wäre gewesen hat haben habe hatte hatten hätte
        hätten wird werden werde wurde wurden würde würden worden kann können könne konnte könnte
        muss müssen müsse musste soll sollen sollte sollten will wollen wollte darf auch noch schon
        nur so sehr da dann dort hier nun jetzt immer wieder etwa also ja nein zwar jedoch sowie
        dabei damit dazu dafür davon darauf daher deshalb bereits selbst eben ganz denen deren
        dessen welche allerdings zudem""",
    "greek": """ο η το οι τα του της των τον την τη τους τις ένα ένας μια και κι ή αλλά να θα δεν
        μην με σε στο στη στην στον στα στις στους από για προς κατά μετά που πως ότι αν ως όταν
        είναι ήταν έχει έχουν αυτό αυτή αυτός αυτά μου σου μας σας όπως ενώ πιο πολύ""",
    "hindi": """का के की को में से पर ने और या है हैं था थे थी हो होता होने हुआ हुए हुई यह वह ये वे इस उस इन
        उन एक भी ही तो नहीं कि जो लिए साथ तक कर करने किया गया गई रहा रही रहे मैं हम आप अपने अपनी
        उनके इसके कुछ कोई क्या जब अब लेकिन बाद""",
    "hungarian": """az egy és is hogy nem de vagy ha mint mert meg el ki be fel le van volt lesz
        vannak lehet kell ez ezt azt ezek azok én te ő mi ti ők aki ami amely amit már még csak sem
        így úgy itt ott most majd után előtt között alatt szerint miatt által minden nagyon
        pedig""",
    "indonesian": """yang dan di ke dari untuk pada dengan dalam oleh ini itu adalah ialah akan
        telah sudah sedang tidak bukan belum juga atau tetapi tapi namun karena jika kalau saya aku
        kami kita anda kamu dia ia mereka ada bisa dapat harus sebagai bahwa para sebuah saat
        setelah lebih sangat hanya masih apa tersebut secara bagi hingga""",
    "irish": """an na agus ar ag as le do de go chun faoi ó sa san is tá bhí níl ní nach ach nó má
        mar sé sí mé tú muid siad é í iad seo sin mo ina leis atá aon gach bheith""",
    "italian": """il lo la gli le un uno una di del dello della dei degli delle al allo alla ai agli
        alle da dal dalla dai dalle in nel nella nei negli nelle su sul sulla sui con per tra fra ed
        ma se che chi cui come dove quando perché non più anche già ancora solo molto io tu lui lei
        noi voi loro mi ti si ci vi ne mio suo sua suoi sue nostro questo questa questi queste
        quello quella tutto tutti ogni altro altri sono era erano essere stato stata sarà sia ho ha
        hanno aveva avere può dopo senza contro poi così ad""",
    "lithuanian": """ir bet ar kad kai jei nes kaip kas kur yra buvo bus būti ne nėra aš tu jis ji
        mes jūs jie jo jos jų savo tai tas šis ši su iš į ant apie per po prie nuo iki už dėl be dar
        jau tik taip labai kuris kurie tačiau""",
    "nepali": """र को का की मा ले लाई बाट छ छन् हो थियो थिए हुन्छ भएको गरेको गर्न यो त्यो यस उनी म हामी पनि
        नै तर वा भने लागि एक सबै छैन अनि तथा""",
    "norwegian": """og at det den de en et ei er var være vært har hadde ha ble blir til på av for
        med om fra ved etter over under ut opp som der ikke jeg du han hun vi dem meg deg seg oss
        min sin hans hennes deres kan skal vil kunne skulle ville men eller hvis når da så også her
        hva hvor hvem denne dette disse noe noen alle mye nå bare enn mot""",
    "persian": """و در به از که را با این آن برای تا بر یا اما اگر هم نیز است هست بود شد شده شود می
        نمی کرد کرده کند دارد باید من تو او ما شما آنها خود یک هر همه چه ها های ای بین پس روی""",
    "polish": """się na do od po za ze we dla przez przy bez nad pod przed między nie że ale lub czy
        oraz ani bo jak co kto gdzie kiedy gdy który która które których jest są był była było były
        być będzie ma mają to ten ta te tego tej tym tych ja ty on ona oni my jego jej ich go mu
        już jeszcze tylko też także tak bardzo może jednak aby jako""",
    "portuguese": """os as um uma uns umas de do da dos das em no na nos nas ao aos às por pelo pela
        pelos para com sem sobre entre até após desde ou mas nem que quem qual como quando onde
        porque se não mais menos muito já ainda também só eu tu ele ela nós eles elas você me te lhe
        meu minha seu sua seus suas nosso este esta isto esse essa isso aquele todo todos toda outro
        outros cada é são era foi foram ser será sido está estão estar tem têm ter tinha há vai
        pode""",
    "romanian": """și şi în la de pe cu din pentru prin după fără între despre până un una unei unui
        al ale cel cea cei că să nu dar sau dacă ca ce cine care cum când unde este sunt era fost fi
        va vor au am are eu tu el ea noi voi ei ele se își lui lor său sa acest această aceste mai
        foarte doar tot iar""",
    "russian": """и в во не на с со что как а но или да по к ко у о об от до из за для при про без
        над под через после перед между я ты он она оно мы вы они меня мне его ее её ему ей нас нам
        вас вам их им них нем ней себя свой свои своей своих мой наш это этот эта эти этого этой
        этом тот та то те того том все всё весь всех был была было были быть будет будут есть бы ли
        же уже еще ещё только даже также тоже так там тут здесь где когда кто чем чтобы если потому
        который которая которые которых очень более может нет ни вот""",
    "serbian": """је су био била било бити ће да се на за од до из са по не али или као што који
        која које то тај ова овај он она они ми ви све још већ само је je su bio bila bilo biti će
        da se na za od do iz sa po ne ali ili kao što koji koja koje taj ova ovaj ona oni sve još
        već samo nije kako kada""",
    "sesotho": """le ka ho ya ba ke ha sa tsa wa la se di mme empa kapa hore hobane ena eo tse bona
        yena rona nna wena haholo feela""",
    "spanish": """el la los las lo un una unos unas de del al en con por para sin sobre entre hasta
        desde hacia contra tras ante según durante ni pero sino que qué quien cual como cómo cuando
        donde porque aunque si sí no más menos muy ya aún también solo así yo tú él ella ellos ellas
        nosotros usted me te se nos le les mi mis tu su sus nuestro nuestra este esta estos estas
        esto ese esa esos eso todo toda todos todas otro otra otros cada es son era eran fue fueron
        ser será sido sea está están estaba estar ha han he había haber hay tiene tienen puede""",
    "swedish": """och att det den de en ett är var vara varit har hade ha blev blir till på av för
        med om från vid efter över under ut upp som där inte jag du han hon vi ni dem mig dig sig
        oss min sin sitt sina hans hennes deras kan ska skall vill kunde skulle men eller när då så
        också här vad vem hur denna detta dessa något några alla mycket nu bara än mot""",
    "tamil": """ஒரு மற்றும் இந்த அந்த இது அது என்று என என்ற என்பது உள்ள உள்ளது இருந்து இல்லை அவர் அவர்கள் நான்
        நாம் தனது ஆனால் அல்லது மேலும் போது பல வேண்டும் மிகவும் முதல் வரை""",
    "turkish": """ve ile bir bu şu da de ki mi mı mu ne için gibi kadar göre sonra önce ama fakat
        ancak veya ya çünkü eğer ise daha en çok her hiç tüm bazı ben sen biz siz onlar onun bunu
        kendi var yok değil olan olarak oldu olduğu diye hem nasıl neden""",
    "yiddish": """און דער די דאס דאָס דעם אין פון פֿון מיט צו אויף פאר איז זענען געווען האט האָט האבן
        ניט
        נישט ער זי עס מיר איר זיי איך זיך אז וואס ווי אבער אדער אויך""",
    "ukrainian": """і й та а але або чи що щоб як якщо бо тому коли де куди хто чому ніж хоча проте
        однак не ні так це цей ця ці цього цієї цьому цій цих цим цю той те ті того тієї тим тих
        то такий така таке такі в у на з із зі до від для за по про при без над під через після
        перед між біля серед щодо о я ти він вона воно ми ви вони мене мені мною тебе тобі його
        йому ним нього ньому її їй неї ній нас нам вас вам їх їм них ними себе собі свій своя своє
        свої свого своєї свою своїх мій моя моє мої мого моєї мою моїх моєму наш наша наше наші ваш
        ваша ваше ваші їхній який яка яке які якого якої якому яку яких яким весь вся все всі всіх
        усе усі усіх кожен інший інші інших є був була було були бути буде будуть має мають немає
        нема може можуть можу можна треба би б же ж вже уже ще лише тільки навіть також теж дуже
        більш більше тут там тоді тепер зараз досі ось саме ніколи нічого щось знову поки""",
    "vietnamese": """và của là có không được bị cho với trong ngoài trên dưới các những một này đó
        kia ấy đây đã đang sẽ vẫn cũng rất quá lắm thì mà nhưng hoặc hay nếu vì nên bởi do để khi
        lúc từ đến tới tại ở về ra vào lên lại theo sau trước giữa như hơn nhất tôi mình chúng ta
        bạn họ nó ai gì nào đâu sao chưa chỉ còn đều rồi nữa vừa phải cần muốn rằng vậy thế mỗi mọi
        nhiều cả cùng bằng qua sự việc cái chiếc ạ à nhé ơi hãy đừng chẳng luôn tuy dù""",
}

LANGUAGES = tuple(_WORDS)
LANGUAGES_OF_EDITION = {1: LANGUAGES.index("ukrainian"), 2: len(LANGUAGES)}
"""How many each edition of the lists has. A state keeps its edition, or its terms would change."""
STEMMED_AS = {"vietnamese": "english"}
"""It has no endings, and so no stemmer."""
STOP_WORDS = {name: frozenset(words.casefold().split()) for name, words in _WORDS.items()}

UNSPACED_PARTICLES = frozenset("的了吗呢吧啊么是和与及或被把这那也就")
"""A pair of Chinese characters that holds one of these mostly straddles two words."""
