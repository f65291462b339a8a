"""The second article's machine, ported line for line: a contender, and the tests' model."""


class ArticleMachine:
    def __init__(self, owner=None):
        self.owner = owner
        self.states = []
        self.suspend = False
        self.counter = 0

    def update(self, context):
        self.counter = 0
        while self.states:
            state = self.states.pop()
            self.suspend = False
            state.update(context, self)
            if self.suspend:
                break
            self.counter += 1
            if self.counter > 100_001:
                return

    def push(self, state):
        self.states.append(state)

    def reserve_suspend(self, state=None):
        if state is not None:
            self.push(state)
        self.suspend = True


class ArticleWait:
    def __init__(self, frames):
        self.frames = frames

    def update(self, context, machine):
        if self.frames:
            self.frames -= 1
            machine.reserve_suspend(self)
