//! A button for a command. Its tooltip gives the keys, or says why it cannot be used.

use leptos::prelude::*;

use super::{Command, spelled};
use crate::kit::Icon;

/// Shows only the icon, unless it is `labelled`.
#[component]
pub fn CommandButton(command: Command, #[prop(optional)] labelled: bool) -> impl IntoView {
    let Command { name, icon, keys, obstacle, run, .. } = command;
    let obstacle = move || obstacle?.get();
    let tip = keys.first().map_or_else(|| name.clone(), |keys| format!("{name} ({})", spelled(keys)));
    view! {
        <button
            type="button"
            class=if labelled { "btn" } else { "btn ghost icon-only" }
            title=move || obstacle().map_or_else(|| tip.clone(), |obstacle| format!("{tip}\n{obstacle}"))
            aria-label=name.clone()
            disabled=move || obstacle().is_some()
            on:click=move |_| untrack(|| run())
        >
            <Icon icon />
            {labelled.then(|| name.clone())}
        </button>
    }
    .into_any()
}
