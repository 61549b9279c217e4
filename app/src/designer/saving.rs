//! How autosave shows: a word in the toolbar, and a notice when it needs the author.

use icondata_lu::{LuCheck, LuCloudOff, LuLoaderCircle};
use leptos::prelude::*;

use super::draft::{Draft, SaveState};
use super::editor::Editor;
use crate::api::Submission;
use crate::kit::{Banner, ErrorBanner, Icon, Tone};

#[component]
pub fn SaveIndicator(draft: Draft) -> impl IntoView {
    let state = Memo::new(move |_| draft.state());
    let has_failed = move || matches!(state.get(), SaveState::Failed(_) | SaveState::Conflict);
    view! {
        <span class="save-state" class:failed=has_failed role="status" aria-label="Save state">
            {move || match state.get() {
                SaveState::Saved => view! { <Icon icon=LuCheck />"Saved" }.into_any(),
                SaveState::Saving => view! {
                    <span class="spin"><Icon icon=LuLoaderCircle /></span>"Saving…"
                }.into_any(),
                SaveState::Failed(_) | SaveState::Conflict => view! { <Icon icon=LuCloudOff />"Not saved" }.into_any(),
            }}
        </span>
    }
}

#[component]
pub fn SaveNotice(draft: Draft) -> impl IntoView {
    let (editor, draft, choice) = (Editor::expect(), StoredValue::new(draft), Submission::default());
    let state = Memo::new(move |_| draft.read_value().state());
    let keep_mine = move |_| {
        let draft = draft.get_value();
        choice.run(async move { draft.catch_up().await.and(draft.save().await) }, drop);
    };
    let load_theirs = move |_| {
        let draft = draft.get_value();
        // As an edit, so that Undo brings the author's own work back.
        choice.run(async move { draft.catch_up().await }, move |theirs| editor.edit(|document, _| *document = theirs));
    };
    move || match state.get() {
        SaveState::Saved | SaveState::Saving => ().into_any(),
        SaveState::Failed(error) => view! {
            <Banner tone=Tone::Danger>
                <p>
                    <strong>"Your latest edits are not saved yet. "</strong>
                    {error.to_string()}" They are kept here, and saving is tried again."
                </p>
            </Banner>
        }
        .into_any(),
        SaveState::Conflict => view! {
            <Banner tone=Tone::Danger>
                <p>
                    <strong>"This pipeline was changed elsewhere while you were editing. "</strong>
                    "Choose which to go on with."
                </p>
                <button type="button" class="btn small" disabled=choice.busy on:click=keep_mine>"Keep mine"</button>
                <button type="button" class="btn small" disabled=choice.busy on:click=load_theirs>"Load theirs"</button>
            </Banner>
            <ErrorBanner message=choice.message() />
        }
        .into_any(),
    }
}
