"""A pygame_gui panel beside a dialogue, in the program's own loop."""

import pygame
import pytest

from t2sfsm import Game, Say, Scene, TextWindow

pygame_gui = pytest.importorskip("pygame_gui")


class Shop:
    def __init__(self):
        pygame.init()
        self.screen = pygame.display.set_mode((640, 480))
        self.ui = pygame_gui.UIManager(self.screen.size)
        panel = pygame_gui.elements.UIPanel(pygame.Rect(460, 20, 160, 440), manager=self.ui)
        self.buy = pygame_gui.elements.UIButton((20, 20), "Buy a potion", self.ui, container=panel)
        self.window = TextWindow((20, 320, 420, 140))
        self.game = Game(Scene(self.window))
        self.game.data = {"coins": 10}  # saves contain this, but not the widgets

    def run_frame(self, dt):
        for event in self.game.tick(dt, pygame.event.get()):
            self.ui.process_events(event)
            if event.type == pygame_gui.UI_BUTTON_PRESSED and event.ui_element is self.buy:
                self.game.data["coins"] -= 3
                self.window.machine.push(Say("Drink it cold.", "Keeper"))
        self.ui.update(dt)
        self.screen.fill("darkslategray")
        self.ui.draw_ui(self.screen)
        self.game.draw(self.screen)


def click_buy_button(shop):
    for event_type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
        pygame.event.post(
            pygame.Event(event_type, pos=shop.buy.rect.center, button=pygame.BUTTON_LEFT)
        )
        shop.run_frame(1 / 60)
    for _ in range(3):
        shop.run_frame(1 / 3)


def test_click_that_closes_line_does_not_reach_panel():
    shop = Shop()
    click_buy_button(shop)
    assert (shop.window.visible_text, shop.game.data) == ("Drink it cold.", {"coins": 7})
    saved = shop.game.snapshot()
    click_buy_button(shop)
    assert (shop.game.modal, shop.game.data) == (False, {"coins": 7})
    click_buy_button(shop)
    assert shop.game.data == {"coins": 4}
    shop.game.restore(saved)
    assert (shop.game.modal, shop.game.data) == (True, {"coins": 7})
