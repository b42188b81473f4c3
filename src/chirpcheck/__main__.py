from chirpcheck.cli import main

main()
