//! The bar above the canvas: its tools, and the Pipeline Creation Help Bar.

use icondata_lu::LuPlus;
use leptos::prelude::*;
use millrace_model::{PipelineKind, Role};
use web_sys::{Element, MouseEvent};

use super::Board;
use super::actions::Action;
use super::adding::{Join, has_origin};
use crate::canvas::{Point, output_label, role_name};
use crate::designer::commands::{CommandButton, KeysButton};
use crate::kit::Icon;

#[component]
pub fn Bar(board: Board) -> impl IntoView {
    let editor = board.editor;
    let button = move |action: Action| view! { <CommandButton command=action.command(board) /> };
    let has_boxes = Memo::new(move |_| editor.document.read().has_boxes());
    let help = Memo::new(move |_| help_for(board));
    view! {
        <div class="board-bar">
            <Show when=move || !editor.read_only.get()>
                <div class="board-tools">{[Action::Undo, Action::Redo, Action::Arrange].map(button)}</div>
            </Show>
            <Show when=move || has_boxes.get()>
                <div class="board-tools">{[Action::Expand, Action::Collapse].map(button)}</div>
            </Show>
            {move || view! { <HelpBar board help=help.get() /> }}
            <KeysButton />
        </div>
    }
    .into_any()
}

/// What the pipeline lacks, and the kinds of stage that would supply it.
#[derive(Clone, PartialEq)]
struct Help {
    text: String,
    join: Join,
    roles: &'static [Role],
}

fn help_for(board: Board) -> Help {
    let editor = board.editor;
    let title = |id: &str| editor.document.read().stage(id).map(|stage| stage.title().to_owned()).unwrap_or_default();
    let (is_fragment, is_empty) = editor.document.with(|it| (it.kind == PipelineKind::Fragment, it.stages.is_empty()));
    let (text, join, roles): (_, _, &[Role]) = if editor.read_only.get() {
        ("Stages can be selected and copied here, but not changed".to_owned(), Join::Nothing, &[])
    } else if let Some(link) = editor.selected_link.get() {
        (format!("Between “{}” and “{}”", title(&link.from.stage), title(&link.to)), Join::On(link), &[Role::Processor])
    } else if is_fragment && is_empty {
        ("The fragment has no stages".to_owned(), Join::Nothing, &[Role::Origin, Role::Processor, Role::Destination])
    } else if !is_fragment && !has_origin(&editor.document.read(), &editor.catalog.read()) {
        ("The origin is missing".to_owned(), board.join_for_origin(), &[Role::Origin])
    } else if let Some(port) = board.open_output() {
        let text = match output_label(&port.output) {
            None => format!("“{}” has an open output", title(&port.stage)),
            // A box's outputs start with the id of the stage inside.
            Some(name) => {
                let name = name.rsplit_once('.').map_or(name, |(_, own)| own);
                format!("Output {name} of “{}” is open", title(&port.stage))
            }
        };
        match editor.is_set_based() {
            true => (text, Join::After(port), &[Role::Processor, Role::Destination]),
            false => (text, Join::After(port), &[Role::Processor, Role::Destination, Role::Executor]),
        }
    } else {
        ("Double-click the canvas, or press A, to add a stage".to_owned(), Join::Nothing, &[])
    };
    Help { text, join, roles }
}

#[component]
fn HelpBar(board: Board, help: Help) -> impl IntoView {
    let Help { text, join, roles } = help;
    let offer = |&role: &Role| {
        let join = join.clone();
        let open = move |event: MouseEvent| {
            let Ok(Some(button)) = event_target::<Element>(&event).closest("button") else { return };
            let button = button.get_bounding_client_rect();
            board.offer_stages(join.clone(), Some(role), Point::new(button.left(), button.bottom() + 4.0), None);
        };
        view! {
            <button type="button" class="btn small" aria-label=format!("Add {}", role_name(role)) on:click=open>
                <Icon icon=LuPlus />
                {role_name(role)}
            </button>
        }
    };
    let offers = roles.iter().map(offer).collect_view();
    view! {
        <div class="help-bar" class:idle=roles.is_empty() role="group" aria-label="Pipeline Creation Help Bar">
            <span class="truncate">{text}</span>
            {offers}
        </div>
    }
    .into_any()
}
