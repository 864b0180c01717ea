from cdc_stream.cli.main import main

main()
