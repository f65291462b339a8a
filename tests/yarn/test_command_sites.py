def test_written_commands_lists_every_branch_with_location(load_story):
    story = load_story("""
        <<declare $who = "Mae">>
        -> A
            <<if false>>
                <<show "Old Mae" {$who}_sad {-2}>>
            <<endif>>
        <<{$who} now>>
    """)
    first, second = story.written_commands
    assert (first.name, first.arguments, first.node) == ("show", ("Old Mae", None, "-2"), "Start")
    assert (second.name, second.arguments) == (None, ("now",))
    assert "story.yarn:6:9: error: No." in str(first.diagnostic("No."))
