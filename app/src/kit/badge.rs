//! Small labels for facts and states.

use leptos::prelude::*;

/// What a colour means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Neutral,
    Accent,
    Success,
    Warning,
    Danger,
}

impl Tone {
    /// The class that sets `--tone` and `--tone-soft`.
    pub fn class(self) -> &'static str {
        match self {
            Self::Neutral => "tone-neutral",
            Self::Accent => "tone-accent",
            Self::Success => "tone-success",
            Self::Warning => "tone-warning",
            Self::Danger => "tone-danger",
        }
    }
}

#[component]
pub fn Badge(#[prop(optional)] tone: Tone, children: Children) -> impl IntoView {
    view! { <span class=format!("badge {}", tone.class())>{children()}</span> }
}

/// A state, with a dot that pulses while it is `live`.
#[component]
pub fn StatusPill(tone: Tone, #[prop(optional)] live: bool, children: Children) -> impl IntoView {
    view! { <span class=format!("pill {}", tone.class()) class:live=live>{children()}</span> }
}
