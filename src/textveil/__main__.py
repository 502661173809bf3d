from textveil.cli.main import main

main()
