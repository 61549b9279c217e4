//! Choosing the version and the prefix of a fragment that is about to be added.

use leptos::prelude::*;
use millrace_model::{FragmentUse, check_prefix};
use millrace_protocol::PipelineSummary;

use super::{PREFIX_HELP, source_of, version_label};
use crate::api::{self, Remote};
use crate::designer::editor::Editor;
use crate::kit::{Badge, Dialog, DialogActions, ErrorBanner, SelectField, SubmitButton, TextField, Tone};

#[component]
pub fn AddFragmentDialog(
    fragment: PipelineSummary,
    on_pick: Callback<FragmentUse>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let PipelineSummary { id, name, published, .. } = fragment;
    let (editor, id) = (Editor::expect(), StoredValue::new(id));
    let version = RwSignal::new(published.as_ref().map(|version| version.id.clone()).unwrap_or_default());
    let prefix = RwSignal::new(editor.document.read_untracked().default_prefix(&name));
    let versions = Remote::new(move || api::pipelines::versions(&id.read_value()));
    let options = Signal::derive(move || {
        let known = versions.value.get().unwrap_or_else(|| published.iter().cloned().collect());
        known.iter().map(|version| (version.id.clone(), version_label(version))).collect()
    });
    let detail = Remote::new(move || api::pipelines::version(&id.read_value(), &version.read()));
    let chosen = Memo::new(move |_| {
        let detail = detail.value.get().filter(|detail| detail.version.id == *version.read())?;
        let source = Some(source_of(&id.read_value(), &detail.version));
        Some(FragmentUse { source, prefix: prefix.read().trim().to_owned(), document: detail.document })
    });
    let fault = Signal::derive(move || check_prefix(prefix.read().trim()).err().map(|fault| fault.to_string()));
    let failure = Signal::derive(move || detail.message().get().or_else(|| versions.message().get()));
    let on_submit = move || {
        if let Some(used) = chosen.get_untracked().filter(|_| fault.read_untracked().is_none()) {
            on_close.run(());
            on_pick.run(used);
        }
    };
    let retry = move || {
        versions.reload();
        detail.reload();
    };
    view! {
        <Dialog title="Add Fragment" description=name on_close on_submit>
            <TextField label="Parameter prefix" value=prefix placeholder="None" hint=PREFIX_HELP error=fault />
            <SelectField label="Version" value=version options />
            {move || chosen.get().map(|used| view! { <Joining used /> })}
            <ErrorBanner message=failure on_retry=retry />
            <DialogActions on_cancel=on_close>
                <SubmitButton
                    busy=Signal::derive(move || chosen.read().is_none() && failure.read().is_none())
                    disabled=Signal::derive(move || chosen.read().is_none() || fault.read().is_some())
                >
                    "Add"
                </SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

/// The names that the pipeline is about to gain, or to share.
#[component]
fn Joining(used: FragmentUse) -> impl IntoView {
    let present = Editor::expect().document.read_untracked().parameters.clone();
    let entry = |name: String| {
        let shared = present.contains_key(&name).then(|| view! { <Badge tone=Tone::Accent>"Shared"</Badge> });
        view! { <li><code>{name}</code>{shared}</li> }
    };
    let entries: Vec<_> = used.prefixed_parameters().into_keys().map(entry).collect();
    if entries.is_empty() {
        return view! { <p class="muted">"This version has no parameters."</p> }.into_any();
    }
    view! { <ul class="fragment-names" aria-label="Parameters in this pipeline">{entries}</ul> }.into_any()
}
