from recast_service.startup import lasting_imports

with lasting_imports():
    from recast_converter.job.running import main

main()
