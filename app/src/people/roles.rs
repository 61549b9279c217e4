//! Showing and choosing roles.

use leptos::prelude::*;
use millrace_protocol::{Role, Roles};

use crate::kit::Badge;

pub fn role_badges(roles: &Roles) -> AnyView {
    let badge = |role: Role| view! { <Badge>{role.label()}</Badge> };
    view! { <div class="badges dash-if-empty">{roles.iter().copied().map(badge).collect_view()}</div> }.into_any()
}

/// A role that another chosen one includes is ticked, and cannot be cleared.
pub fn role_choices(chosen: RwSignal<Roles>) -> AnyView {
    let choice = move |role: Role| {
        let is_included =
            move || Role::with_included(chosen.get().into_iter().filter(|it| *it != role)).contains(&role);
        let toggle = move |event| {
            _ = if event_target_checked(&event) { chosen.write().insert(role) } else { chosen.write().remove(&role) };
        };
        view! {
            <label class="switch-row">
                <input
                    type="checkbox"
                    aria-label=role.label()
                    prop:checked=move || is_included() || chosen.read().contains(&role)
                    disabled=is_included
                    on:change=toggle
                />
                <strong>{role.label()}</strong>
                <span class="muted">{role.description()}</span>
            </label>
        }
    };
    view! { <fieldset class="field"><legend>"Roles"</legend><div class="roles">{Role::ALL.map(choice)}</div></fieldset> }
        .into_any()
}
