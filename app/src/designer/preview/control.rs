//! The toolbar's Preview button, and the preview's commands.

use icondata_lu::{LuEye, LuLoaderCircle, LuPlay, LuRefreshCw, LuSlidersHorizontal, LuUndo2, LuX};
use leptos::prelude::*;

use super::configure::ConfigurationDialog;
use super::{Mode, Previewer};
use crate::designer::commands::{Command, Commands};
use crate::kit::Icon;

#[component]
pub fn PreviewControl() -> impl IntoView {
    let previewer = Previewer::expect();
    let obstacle = previewer.obstacle();
    let is_blocked = move || obstacle.read().is_some();
    add_commands(previewer);
    view! {
        <div class="preview-control">
            <button type="button" class="btn" title=obstacle disabled=is_blocked on:click=move |_| previewer.start()>
                <Show when=move || previewer.pending.read().is_some() fallback=|| view! { <Icon icon=LuEye /> }>
                    <span class="spin"><Icon icon=LuLoaderCircle /></span>
                </Show>
                "Preview"
            </button>
            <button
                type="button"
                class="btn icon-only"
                aria-label="Preview Configuration"
                title=move || obstacle.get().unwrap_or("Preview Configuration")
                disabled=is_blocked
                on:click=move |_| previewer.is_configuring.set(true)
            >
                <Icon icon=LuSlidersHorizontal />
            </button>
        </div>
        <Show when=move || previewer.is_configuring.get()>
            <ConfigurationDialog on_close=move || previewer.is_configuring.set(false) />
        </Show>
    }
    .into_any()
}

fn add_commands(previewer: Previewer) {
    let obstacle = previewer.obstacle();
    let closed = Signal::derive(move || (!previewer.is_open()).then_some("No preview is open"));
    let not_live =
        Signal::derive(move || (previewer.mode.get() != Mode::Live).then_some("No preview is open").or(obstacle.get()));
    let unedited = Signal::derive(move || {
        not_live.get().or((previewer.edits.read().count() == 0).then_some("No record is edited"))
    });
    let configure = move || previewer.is_configuring.set(true);
    let all = [
        Command::new("Preview", LuEye, move || previewer.start()).keys("Mod+Enter").unless(obstacle),
        Command::new("Preview Configuration", LuSlidersHorizontal, configure).unless(obstacle),
        Command::new("Refresh Preview", LuRefreshCw, move || previewer.start()).unless(not_live),
        Command::new("Close Preview", LuX, move || previewer.close()).unless(closed),
    ];
    let for_edits = [
        Command::new("Run With Changes", LuPlay, move || previewer.run_with_changes()).unless(unedited),
        Command::new("Revert Changes", LuUndo2, move || previewer.revert_changes()).unless(unedited),
    ];
    let for_edits = for_edits.into_iter().filter(|_| !previewer.editor.is_set_based());
    all.into_iter().chain(for_edits).for_each(|command| Commands::expect().add(command));
}
