//! How autosave shows: a word in the toolbar, and a notice when it needs the author.

mod conflict;

use conflict::ConflictNotice;
use icondata_lu::{LuCheck, LuCloudOff, LuFileCode, LuLoaderCircle};
use leptos::prelude::*;

use super::draft::{SaveState, Saver, Trouble};
use super::yaml::Source;
use crate::api::Error;
use crate::kit::{Banner, Icon, Tone};
use crate::local::{hub_or_engine, is_local};

#[component]
pub fn SaveIndicator() -> impl IntoView {
    let (state, yaml) = (Saver::expect().state, Source::expect());
    let has_failed = move || yaml.is_refused() || matches!(*state.read(), SaveState::Unsaved(_));
    view! {
        <span class="save-state" class:failed=has_failed role="status" aria-label="Save state">
            {move || match *state.read() {
                SaveState::Saved if yaml.is_refused() => view! { <Icon icon=LuFileCode />"YAML not applied" }.into_any(),
                SaveState::Saved => view! { <Icon icon=LuCheck />"Saved" }.into_any(),
                SaveState::Saving => view! {
                    <span class="spin"><Icon icon=LuLoaderCircle /></span>"Saving…"
                }.into_any(),
                SaveState::Unsaved(_) => view! { <Icon icon=LuCloudOff />"Not saved" }.into_any(),
            }}
        </span>
    }
    .into_any()
}

#[component]
pub fn SaveNotice() -> impl IntoView {
    let saver = Saver::expect();
    let noun = saver.summary.read_untracked().kind.noun();
    let trouble = Memo::new(move |_| match saver.state.get() {
        SaveState::Unsaved(trouble) => Some(trouble),
        SaveState::Saved | SaveState::Saving => None,
    });
    let theirs = Memo::new(move |_| match trouble.get()? {
        Trouble::Conflict(theirs) => Some(theirs),
        Trouble::Failed(_) | Trouble::Gone => None,
    });
    let failure = move || match trouble.get() {
        Some(Trouble::Failed(error)) => view! {
            <Banner tone=Tone::Danger>
                <p>
                    <strong>"Your latest edits are not saved yet. "</strong>
                    {error.to_string()}" "{move || reassurance(&error, saver.is_stashed())}
                </p>
            </Banner>
        }
        .into_any(),
        Some(Trouble::Gone) => view! {
            <Banner tone=Tone::Danger>
                <p>
                    <strong>"This "{noun}" was deleted elsewhere. "</strong>
                    {hub_or_engine("Restore it from the trash to go on.", "Put its file back to go on.")}
                    {move || saver.is_stashed().then_some(" Your unsaved edits are kept in this browser.")}
                </p>
                {(!is_local()).then(|| view! { <a class="btn small" href="/trash">"Open the trash"</a> })}
            </Banner>
        }
        .into_any(),
        Some(Trouble::Conflict(_)) | None => ().into_any(),
    };
    let news = move |text: String| {
        view! {
            <Banner tone=Tone::Accent>
                <p class="truncate" title=text.clone()>{text.clone()}</p>
                <button type="button" class="btn small" on:click=move |_| saver.news.set(None)>"Dismiss"</button>
            </Banner>
        }
    };
    view! { {failure} <ConflictNotice theirs /> {move || saver.news.get().map(news)} }.into_any()
}

fn reassurance(error: &Error, is_stashed: bool) -> String {
    let place = if is_stashed { "They are kept in this browser" } else { "They are kept while this tab is open" };
    let next = if error.may_pass() { "saving is tried again" } else { "saved once that is mended" };
    format!("{place}, and {next}.")
}
