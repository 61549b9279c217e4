//! Something that the toolbar can do. It is described once, for its button and for its command.

use icondata_lu::LuLoaderCircle;
use leptos::prelude::*;

use crate::designer::commands::{Command, Commands, spelled};
use crate::kit::{Icon, MenuItem};

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Icon,
    Labelled,
    Primary,
}

#[derive(Clone, Copy)]
pub struct Action {
    label: &'static str,
    icon: icondata_core::Icon,
    keys: Option<&'static str>,
    obstacle: Signal<Option<&'static str>>,
    busy: Signal<bool>,
    run: Callback<()>,
}

impl Action {
    pub fn new(label: &'static str, icon: icondata_core::Icon, run: impl Into<Callback<()>>) -> Self {
        Self { label, icon, keys: None, obstacle: Signal::default(), busy: Signal::default(), run: run.into() }
    }

    pub fn keys(self, keys: &'static str) -> Self {
        Self { keys: Some(keys), ..self }
    }

    /// `obstacle` says why it cannot be done, whenever it cannot.
    pub fn unless(self, obstacle: impl Fn() -> Option<&'static str> + Send + Sync + 'static) -> Self {
        Self { obstacle: Signal::derive(obstacle), ..self }
    }

    pub fn busy(self, busy: Signal<bool>) -> Self {
        Self { busy, ..self }
    }

    pub fn register(self) -> Self {
        let command = Command::new(self.label, self.icon, move || self.run.run(())).unless(self.obstacle);
        Commands::expect().add(self.keys.into_iter().fold(command, Command::keys));
        self
    }

    /// Registers it, and gives its button.
    pub fn button(self, look: Look) -> AnyView {
        self.register().view(look)
    }

    /// Registers it, and gives its entry in a menu.
    pub fn menu_item(self, danger: bool) -> AnyView {
        let Self { label, icon, run, .. } = self.register();
        view! { <MenuItem icon danger on_click=run>{label}</MenuItem> }.into_any()
    }

    pub fn view(self, look: Look) -> AnyView {
        Self::either(Signal::stored(self), look)
    }

    /// A button for whichever action applies.
    pub fn either(action: Signal<Self>, look: Look) -> AnyView {
        let title = move || match action.get() {
            Self { obstacle, .. } if obstacle.read().is_some() => obstacle.get().map(str::to_owned),
            Self { label, keys: Some(keys), .. } => Some(format!("{label} ({})", spelled(keys))),
            Self { label, .. } => (look == Look::Icon).then(|| label.to_owned()),
        };
        let class = match look {
            Look::Icon => "btn ghost icon-only",
            Look::Labelled => "btn",
            Look::Primary => "btn primary",
        };
        let shapes = Memo::new(move |_| if action.get().busy.get() { LuLoaderCircle } else { action.get().icon });
        view! {
            <button
                type="button"
                class=class
                title=title
                disabled=move || action.get().obstacle.read().is_some()
                on:click=move |_| action.get_untracked().run.run(())
            >
                <span class="action-icon" class:spin=move || action.get().busy.get()>
                    {move || view! { <Icon icon=shapes.get() /> }}
                </span>
                <span class:sr-only=look == Look::Icon>{move || action.get().label}</span>
            </button>
        }
        .into_any()
    }
}
