from alphabetkit.cli.app import main

main()
