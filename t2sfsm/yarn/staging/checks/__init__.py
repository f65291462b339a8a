"""The static checks behind `t2sfsm check`."""
