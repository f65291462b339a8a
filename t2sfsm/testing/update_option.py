"""The pytest option, and the environment variable, that store screenshots as new references."""

UPDATE_FLAG = "--t2sfsm-update"
UPDATE_VARIABLE = "T2SFSM_UPDATE_SCREENSHOTS"
