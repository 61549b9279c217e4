//! What the dock shows while several stages are selected.

use icondata_lu::LuX;
use leptos::prelude::*;

use super::Board;
use super::actions::Action;
use crate::canvas::{Face, StageIcon};
use crate::designer::commands::CommandButton;
use crate::designer::dock::DockHeader;
use crate::kit::{IconButton, format};

#[component]
pub fn SelectionPanel() -> impl IntoView {
    let board = Board::expect();
    let selected = Memo::new(move |_| {
        let scene = board.scene.read();
        let with_face = |id: String| scene.face_of(&id).cloned().map(|face| (id, face));
        board.editor.selected_stages.get().into_iter().filter_map(with_face).collect::<Vec<_>>()
    });
    let button = move |action: Action| view! { <CommandButton command=action.command(board) labelled=true /> };
    let entry = move |(id, face): (String, Face)| {
        let deselect = move || {
            board.focus();
            board.toggle(&id);
        };
        view! {
            <li>
                <StageIcon shapes=face.icon role=face.role />
                <span class="truncate">{face.title.clone()}</span>
                <IconButton icon=LuX label=format!("Deselect {}", face.title) on_click=deselect />
            </li>
        }
    };
    view! {
        <DockHeader><h2>{move || format::plural(selected.read().len(), "stage")}" selected"</h2></DockHeader>
        <div class="dock-body selection-panel">
            <div class="row">
                {button(Action::CopyStages)}
                <Show when=move || !board.editor.read_only.get()>
                    {[Action::AlignLeft, Action::AlignTop, Action::DeleteAndHeal].map(button)}
                </Show>
            </div>
            <p class="muted">"Copied stages take their links, rules and parameters along. Paste them into any pipeline."</p>
            <ul aria-label="Selected stages">
                <For each=move || selected.get() key=|(id, face)| (id.clone(), face.title.clone()) children=entry />
            </ul>
        </div>
    }
    .into_any()
}
