//! The authoring engine's stage libraries, from the designer: installing one, and moving stages between versions.

use leptos::prelude::*;
use millrace_model::{Catalog, CustomType, Stage};

use super::authoring::Authoring;
use super::editor::Editor;
use super::versions::{Modal, Versions};
use crate::engines::{external_files, install_dialog};
use crate::kit::*;
use crate::page::table;

const COLUMNS: [(&str, &str); 3] = [("Stage", ""), ("Type", ""), ("Library", "")];

pub fn install(library: String, on_close: Callback<()>) -> AnyView {
    match Authoring::expect().ready() {
        Ok(engine) => install_dialog(engine, library, on_close),
        Err(obstacle) => {
            view! { <Dialog title="Install a library" on_close><p>{obstacle} "."</p><DialogDone on_close /></Dialog> }
                .into_any()
        }
    }
}

pub fn external_libraries(library: String) -> AnyView {
    let (authoring, library) = (Authoring::expect(), StoredValue::new(library));
    let engine = Memo::new(move |_| authoring.ready());
    let content = move || match engine.get() {
        Ok(engine) => untrack(|| external_files(engine, library.get_value())),
        Err(obstacle) => view! { <p class="muted">{obstacle} "."</p> }.into_any(),
    };
    content.into_any()
}

/// For a stage that has no definition: what would give it one.
pub fn remedy(stage_type: String) -> AnyView {
    let (editor, versions) = (Editor::expect(), Versions::expect());
    let banner = move || {
        let catalog = editor.catalog.get();
        let library = catalog.library_of(&stage_type).filter(|_| !catalog.trusts_custom_stages)?.to_owned();
        let text = format!("The authoring engine has not installed the library “{library}”.");
        let can_move = !catalog.versions_of(&stage_type).is_empty() && !editor.read_only.get();
        let action = match catalog.uninstalled_stage(&stage_type) {
            Some(_) => Some(("Install", Modal::InstallLibrary(library))),
            None => can_move.then_some(("Update Stage Libraries", Modal::UpdateLibraries)),
        };
        let button = move |(label, modal): (&'static str, Modal)| {
            view! { <button type="button" class="btn small" on:click=move |_| versions.open(modal.clone())>{label}</button> }
        };
        Some(view! { <Banner tone=Tone::Warning><p>{text}</p> {action.map(button)}</Banner> })
    };
    banner.into_any()
}

/// A stage, and the types that it can have, each with its library.
#[derive(Clone)]
struct Row {
    stage: Stage,
    options: Vec<(String, String)>,
    chosen: RwSignal<String>,
}

impl Row {
    fn of(stage: &Stage, catalog: &Catalog) -> Option<Self> {
        let own = catalog.library_of(&stage.stage_type)?;
        let versions = catalog.versions_of(&stage.stage_type).into_iter();
        let mut options: Vec<_> = versions.map(|it| (it.stage_type.clone(), it.library.clone())).collect();
        if catalog.stage(&stage.stage_type).is_none() {
            options.push((stage.stage_type.clone(), format!("{own} (not installed)")));
        }
        Some(Self { stage: stage.clone(), options, chosen: RwSignal::new(stage.stage_type.clone()) })
    }

    fn view(self) -> AnyView {
        let Self { stage, options, chosen } = self;
        let option = |(value, label): (String, String)| {
            let own = value.clone();
            view! { <option value=value prop:selected=move || *chosen.read() == own>{label}</option> }
        };
        let (title, is_fixed) = (stage.title().to_owned(), options.len() == 1);
        let label = format!("Library of {title}");
        view! {
            <tr>
                <td>{title}</td>
                <td>{CustomType::parse(&stage.stage_type).map_or(&*stage.stage_type, |it| it.stage).to_owned()}</td>
                <td>
                    <select class="input" aria-label=label disabled=is_fixed on:change=move |event| chosen.set(event_target_value(&event))>
                        {options.into_iter().map(option).collect_view()}
                    </select>
                </td>
            </tr>
        }
        .into_any()
    }
}

pub fn update(on_close: Callback<()>) -> AnyView {
    let editor = Editor::expect();
    let (document, catalog) = (editor.document.get_untracked(), editor.catalog.get_untracked());
    let rows: Vec<_> = document.stages.iter().filter_map(|stage| Row::of(stage, &catalog)).collect();
    let cells = rows.iter().cloned().map(Row::view).collect_view().into_any();
    let rows = StoredValue::new(rows);
    let newest = move |_| rows.read_value().iter().for_each(|row| row.chosen.set(row.options[0].0.clone()));
    let is_unchanged = move || rows.read_value().iter().all(|row| *row.chosen.read() == row.stage.stage_type);
    let update = move || {
        editor.edit(|document, _| {
            for Row { stage, chosen, .. } in rows.get_value() {
                document.stage_mut(&stage.id).into_iter().for_each(|stage| stage.stage_type = chosen.get_untracked());
            }
        });
        on_close.run(());
    };
    let description = "The versions that the authoring engine has. A stage keeps its settings, and built-in libraries have one version.";
    view! {
        <Dialog title="Update Stage Libraries" description wide=true on_close on_submit=update>
            {table("Stages", &COLUMNS, cells)}
            <DialogActions on_cancel=on_close>
                <button type="button" class="btn" on:click=newest>"Choose the newest"</button>
                <SubmitButton busy=false disabled=Signal::derive(is_unchanged)>"Update"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
