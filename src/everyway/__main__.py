from _everyway_launch import main

if __name__ == "__main__":
    main()
