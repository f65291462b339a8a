"""Line ids, and the tables that translate a story and the menus."""
