//! Every action of the designer has a name here. The same list serves the keys, the palette and the list of keys.

mod button;
mod chooser;
mod keys;
mod palette;

use std::sync::Arc;

pub use button::CommandButton;
pub use chooser::{Choice, Choices, Glyph, rank};
use icondata_core::Icon;
use keys::Chord;
pub use keys::{Keys, is_typing, spelled};
use leptos::ev;
use leptos::prelude::*;
pub use palette::{CommandPalette, KeysButton, PaletteButton};
use web_sys::{Element, KeyboardEvent};

use crate::kit::{Toasts, unique_id};

const BESIDE_CANVAS: &str = "body, .designer-work button, .library button";

/// Where the focus has to be for a command's keys to work.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Anywhere, though a key without Mod or Alt is left to a text input.
    Everywhere,
    /// Anywhere but in a text input, where the same keys work on the text, unless it is a setting with nothing typed.
    OutsideText,
    /// On the canvas, on a button that acts on it, or nowhere.
    Canvas,
    /// The browser turns the keys into an event of its own, such as `paste`, so they are only listed.
    Browser,
}

#[derive(Clone)]
pub struct Command {
    name: String,
    icon: Icon,
    keys: Vec<&'static str>,
    reach: Reach,
    obstacle: Option<Signal<Option<&'static str>>>,
    run: Arc<dyn Fn() + Send + Sync>,
}

impl Command {
    pub fn new(name: impl Into<String>, icon: Icon, run: impl Fn() + Send + Sync + 'static) -> Self {
        Self { name: name.into(), icon, keys: Vec::new(), reach: Reach::Everywhere, obstacle: None, run: Arc::new(run) }
    }

    /// Adds keys such as `Mod+Shift+S`. Mod is Ctrl, or ⌘ on a Mac.
    pub fn keys(mut self, keys: &'static str) -> Self {
        self.keys.push(keys);
        self
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub fn reach(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    /// The command does not run while there is an obstacle, and says so in those words.
    pub fn unless(self, obstacle: impl Into<Signal<Option<&'static str>>>) -> Self {
        Self { obstacle: Some(obstacle.into()), ..self }
    }

    fn obstacle(&self) -> Option<&'static str> {
        self.obstacle?.try_get_untracked()?
    }

    fn answers(&self, chord: &Chord, target: &Element, has_typed: bool) -> bool {
        let is = |selector| target.matches(selector).unwrap_or(false);
        let is_in_reach = || match self.reach {
            Reach::Everywhere => !(is_typing(target) && chord.is_for_text()),
            Reach::OutsideText => !is_typing(target) || (!has_typed && is(".dock *")),
            Reach::Canvas => is("[role=application]") || (is(BESIDE_CANVAS) && !chord.presses_a_button()),
            Reach::Browser => false,
        };
        self.keys.iter().any(|keys| Chord::parse(keys) == *chord) && is_in_reach()
    }

    fn choice(&self) -> Choice {
        let run = self.run.clone();
        let choice = Choice::new(&self.name, Glyph::Icon(self.icon), move || run());
        Choice { keys: self.keys.first().copied(), obstacle: self.obstacle(), ..choice }
    }
}

#[derive(Clone, Copy)]
pub struct Commands {
    /// By a key of its registration.
    all: StoredValue<Vec<(String, Command)>>,
    /// What the palette offers after the commands.
    more_choices: StoredValue<Option<Callback<(), Vec<Choice>>>>,
    /// The list that is open, by a key of this opening.
    choosing: RwSignal<Option<(String, Choices)>>,
    announcement: RwSignal<String>,
    /// Whether anything was typed since the focus last moved.
    has_typed: StoredValue<bool>,
    toasts: Toasts,
}

impl Commands {
    pub fn new() -> Self {
        let commands = Self {
            all: StoredValue::default(),
            more_choices: StoredValue::default(),
            choosing: RwSignal::default(),
            announcement: RwSignal::default(),
            has_typed: StoredValue::default(),
            toasts: Toasts::expect(),
        };
        let listeners = [
            window_event_listener(ev::keydown, move |event| commands.on_key(&event)),
            window_event_listener(ev::input, move |_| commands.has_typed.set_value(true)),
            window_event_listener(ev::focusin, move |_| commands.has_typed.set_value(false)),
        ];
        on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
        commands
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// Registers the command for as long as the calling component lives.
    pub fn add(self, command: Command) {
        let key = unique_id("command");
        self.all.write_value().push((key.clone(), command));
        on_cleanup(move || {
            self.all.try_update_value(|all| all.retain(|(other, _)| *other != key));
        });
    }

    /// Has the palette ask for these each time that it opens.
    pub fn offer_in_palette(self, choices: Callback<(), Vec<Choice>>) {
        self.more_choices.set_value(Some(choices));
    }

    /// Opens a list to search and choose from.
    pub fn choose(self, choices: Choices) {
        self.choosing.set(Some((unique_id("choices"), choices)));
    }

    /// Tells someone with a screen reader what has happened.
    pub fn announce(self, text: impl Into<String>) {
        let mut text = text.into();
        // The same words twice would be no change, and so would not be read.
        if *self.announcement.read_untracked() == text {
            text.push('\u{a0}');
        }
        self.announcement.set(text);
    }

    fn open_palette(self) {
        let mut choices: Vec<_> = self.all.read_value().iter().map(|(_, command)| command.choice()).collect();
        choices.extend(self.more_choices.get_value().and_then(|more| untrack(|| more.try_run(()))).unwrap_or_default());
        choices.sort_by_key(|choice| choice.obstacle.is_some());
        self.choose(Choices {
            title: "Command palette".to_owned(),
            hint: "Search commands and stages",
            at: None,
            choices,
        });
    }

    fn on_key(self, event: &KeyboardEvent) {
        let Some((chord, target)) = Chord::of(event).zip(document().active_element()) else { return };
        if event.default_prevented() || matches!(document().query_selector("dialog[open]"), Ok(Some(_))) {
            return;
        }
        // Two commands may share keys, if only one of them can run at a time.
        let found = self.all.with_value(|all| {
            let commands = all.iter().map(|(_, command)| command);
            let answering = commands.filter(|command| command.answers(&chord, &target, self.has_typed.get_value()));
            answering.min_by_key(|command| command.obstacle().is_some()).cloned()
        });
        let Some(command) = found else { return };
        event.prevent_default();
        match command.obstacle() {
            None => untrack(|| (command.run)()),
            Some(obstacle) if command.reach == Reach::Everywhere => self.toasts.error(obstacle),
            Some(obstacle) => self.announce(obstacle),
        }
    }
}
