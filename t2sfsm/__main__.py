from t2sfsm.cli import main

raise SystemExit(main())
