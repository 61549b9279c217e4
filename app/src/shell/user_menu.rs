//! The signed-in user, and what they can do for themselves.

use icondata_lu::{LuChevronsUpDown, LuKeyRound, LuLaptop, LuLock, LuLogOut};
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::User;

use super::theme::ThemeItems;
use crate::account::ChangePasswordDialog;
use crate::api;
use crate::kit::{Icon, Menu, MenuItem, Toasts};
use crate::page::use_go;

#[component]
pub fn UserMenu(user: User) -> impl IntoView {
    let (go, toasts, changing) = (use_go(), Toasts::expect(), RwSignal::new(false));
    let sign_out = move || {
        spawn_local(async move {
            match api::session::sign_out().await {
                // A fresh page keeps nothing of this user's in memory.
                Ok(()) => drop(window().location().assign("/sign-in")),
                Err(error) => toasts.error(error),
            }
        });
    };
    let initials: String = user.name.split_whitespace().filter_map(|word| word.chars().next()).take(2).collect();
    let trigger = move || {
        view! {
            <span class="avatar">{initials.to_uppercase()}</span>
            <span class="nav-label">
                <strong class="truncate">{user.name.clone()}</strong>
                <span class="truncate muted">{user.email.clone()}</span>
            </span>
            <Icon icon=LuChevronsUpDown />
        }
    };
    view! {
        <Menu label="Account" class="user-button" trigger>
            <ThemeItems />
            <hr />
            {(!crate::local::is_local()).then(|| view! {
                <MenuItem icon=LuKeyRound on_click=move || go.run("/tokens".to_owned())>"API tokens"</MenuItem>
                <MenuItem icon=LuLaptop on_click=move || go.run("/sessions".to_owned())>"Sessions"</MenuItem>
            })}
            <MenuItem icon=LuLock on_click=move || changing.set(true)>"Change password"</MenuItem>
            <MenuItem icon=LuLogOut on_click=sign_out>"Sign out"</MenuItem>
        </Menu>
        <Show when=move || changing.get()><ChangePasswordDialog on_close=move || changing.set(false) /></Show>
    }
}
