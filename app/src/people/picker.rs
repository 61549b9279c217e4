//! Finding users and groups to add to something.

use icondata_lu::{LuUser, LuUsers, LuX};
use leptos::prelude::*;
use millrace_protocol::{ListQuery, Named, Party};

use crate::api::{self, Remote};
use crate::kit::{ErrorBanner, Icon, IconButton, SearchField};

const SUGGESTED: usize = 5;
/// Enough to leave some after those that `is_offered` drops.
const FETCHED: u32 = 500;

/// A search, and the first few that it finds. A click on one picks it.
pub fn picker(label: &'static str, is_offered: Callback<Party, bool>, on_pick: Callback<Party>) -> AnyView {
    let search = RwSignal::new(String::new());
    let found = Remote::new(move || {
        api::people::directory(&ListQuery { search: Some(search.get()), offset: None, limit: Some(FETCHED) })
    });
    let suggestion = move |party: Party| {
        let (face, name) = (party_face(&party), format!("Add {}", party.name));
        let pick = move |_| {
            on_pick.run(party.clone());
            search.set(String::new());
        };
        view! { <button type="button" class="btn small" aria-label=name on:click=pick>{face}</button> }
    };
    let suggestions = move || {
        let offered = found.value.get()?.items.into_iter().filter(|party| is_offered.run(party.clone()));
        Some(offered.take(SUGGESTED).map(suggestion).collect_view())
    };
    view! {
        <div class="picker">
            <SearchField label value=search />
            <div class="row">{suggestions}</div>
            <ErrorBanner message=found.message() />
        </div>
    }
    .into_any()
}

pub fn party_face(party: &Party) -> AnyView {
    let (icon, name) = (if party.is_group { LuUsers } else { LuUser }, party.name.clone());
    view! { <span class="party" title=party.email.clone()><Icon icon />{name}</span> }.into_any()
}

/// A list of users, or of groups, that can be added to and taken from.
pub fn chosen_parties(legend: &'static str, of_groups: bool, chosen: RwSignal<Vec<Named>>) -> AnyView {
    let is_offered = move |party: Party| {
        party.is_group == of_groups && !party.is_everyone && chosen.read().iter().all(|each| each.id != party.id)
    };
    let add = move |Party { id, name, .. }| chosen.write().push(Named { id, name });
    let entry = move |Named { id, name }| {
        let (label, remove) = (format!("Remove {name}"), move || chosen.write().retain(|each| each.id != id));
        view! { <span class="picked">{name}<IconButton icon=LuX label on_click=remove /></span> }
    };
    let label = if of_groups { "Search groups" } else { "Search users" };
    view! {
        <fieldset class="field">
            <legend>{legend}</legend>
            <div class="row">{move || chosen.get().into_iter().map(entry).collect_view()}</div>
            {picker(label, Callback::new(is_offered), Callback::new(add))}
        </fieldset>
    }
    .into_any()
}

pub fn ids(chosen: RwSignal<Vec<Named>>) -> Vec<String> {
    chosen.get().into_iter().map(|each| each.id).collect()
}
