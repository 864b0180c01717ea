"""The peers, each as a function from texts to one cluster number a text."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

BATCH = 200
MINILM = "Xenova/all-MiniLM-L6-v2"


def hashing_vectorizer() -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(
        n_features=2**14, stop_words="english", alternate_sign=False, dtype=np.float32
    )


def minibatch_kmeans(batches: Iterable[Any], k: int, seed: int) -> Iterator[np.ndarray]:
    """Answer each batch before learning from it. The first has no model, so it is fitted first."""
    from sklearn.cluster import MiniBatchKMeans

    model = MiniBatchKMeans(k, random_state=seed, n_init=3, compute_labels=False)
    for number, rows in enumerate(batches):
        if number == 0:
            model.partial_fit(rows)
        yield model.predict(rows)
        if number > 0:
            model.partial_fit(rows)


def kmeans_stream(rows: Any, k: int, seed: int) -> np.ndarray:
    size = max(BATCH, k)
    batches = (rows[start : start + size] for start in range(0, rows.shape[0], size))
    return np.concatenate(list(minibatch_kmeans(batches, k, seed)))


def hashing_stream(texts: list[str], k: int, seed: int) -> np.ndarray:
    return kmeans_stream(hashing_vectorizer().transform(texts), k, seed)


def tfidf_batch(texts: list[str], k: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    rows = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True).fit_transform(texts)
    return KMeans(k, n_init=3, random_state=seed).fit_predict(rows)


def sib_batch(texts: list[str], k: int, seed: int) -> np.ndarray:
    from sib import SIB
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(stop_words="english", min_df=2, max_df=0.5, max_features=10_000)
    rows = vectorizer.fit_transform(texts)
    return SIB(n_clusters=k, n_init=10, n_jobs=-1, random_state=seed).fit_predict(rows)


def textclust(texts: Iterable[str]) -> Iterator[int]:
    """River's TextClust finds its own number of clusters and draws no random numbers."""
    from river import cluster, feature_extraction
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = feature_extraction.BagOfWords(stop_words=set(ENGLISH_STOP_WORDS))
    model = cluster.TextClust(
        real_time_fading=False, fading_factor=0.01, tgap=200, auto_r=True, auto_merge=True
    )
    for text in texts:
        counts = words.transform_one(text)
        model.learn_one(counts)
        yield model.predict_one(counts)


def minilm_embedder(threads: int) -> Callable[[list[str]], np.ndarray]:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
    tokenizer = tokenizer.compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(hf_hub_download(MINILM, "onnx/model.onnx"), options)

    def embed(texts: list[str]) -> np.ndarray:
        vectors = np.empty((len(texts), 384), np.float32)
        for row, text in enumerate(texts):
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[row] = session.run(None, inputs)[0][0].mean(axis=0)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return embed


def minilm_batch(vectors: np.ndarray, k: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(k, n_init=3, random_state=seed).fit_predict(vectors)


def evoc_layers(vectors: np.ndarray, seed: int) -> list[np.ndarray]:
    """Each layer as it is, and with its outliers placed by the nearest mean."""
    from evoc import EVoC
    from sklearn.preprocessing import normalize

    layers = list(EVoC(random_state=seed).fit(vectors).cluster_layers_)
    for layer in layers[:]:
        means = normalize([vectors[layer == own].mean(axis=0) for own in range(layer.max() + 1)])
        layers.append(np.where(layer < 0, (vectors @ means.T).argmax(axis=1), layer))
    return layers


def bertopic(texts: list[str], vectors: np.ndarray) -> np.ndarray:
    """With its defaults, and its outliers placed by their vectors."""
    from bertopic import BERTopic

    model = BERTopic()
    topics, _ = model.fit_transform(texts, vectors)
    if -1 in topics:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    return np.array(topics)


def sparse_paper(texts: list[str], k: int) -> np.ndarray:
    """The published method on SciPy's sparse matrices, with its default bands."""
    from scipy.special import xlogy
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.preprocessing import normalize

    tf = CountVectorizer(stop_words="english", dtype=np.float32).fit_transform(texts)
    having = tf.T.tocsr().sign()
    df = np.diff(having.indptr)
    words = np.flatnonzero((df >= 5) & (df < 5 * 2**7))
    entropies = []
    for part in np.array_split(words, len(words) // 2000 + 1):
        contexts = normalize(having[part] @ tf, "l1")
        contexts.data = -xlogy(contexts.data, contexts.data)
        entropies.append(np.asarray(contexts.sum(axis=1)).ravel())
    ranked = words[np.argsort(np.concatenate(entropies))]
    bands = np.log2(df[ranked] / 5).astype(int)
    chosen = [ranked[bands == band][: round(k * np.mean(bands == band))] for band in range(7)]
    documents = normalize(tf, "l1").tocsc()
    best, nearest = np.zeros(len(texts)), np.zeros(len(texts), int)
    for number, attractor in enumerate(normalize(having[np.concatenate(chosen)] @ tf, "l1")):
        shared = documents[:, attractor.indices]
        u, v = shared.data, np.repeat(attractor.data, np.diff(shared.indptr))
        shared.data = (u + v) * np.log(u + v) - u * np.log(u) - v * np.log(v)
        overlap = shared @ np.ones(shared.shape[1], np.float32)
        nearest[overlap > best] = number
        best = np.maximum(best, overlap)
    return nearest
