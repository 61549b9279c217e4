//! Saving pipelines and fragments as a file.

use icondata_lu::{LuGitCommitHorizontal, LuPencil};
use leptos::prelude::*;
use millrace_protocol::{Export, Named, ToExport};

use super::subject;
use crate::api::{self, Submission};
use crate::kit::*;
use crate::local::{hub_or_engine, is_local};
use crate::page::{Outcome, outcomes};

#[component]
pub fn ExportDialog(
    pipelines: Vec<Named>,
    /// With one pipeline: the id of the version to export.
    #[prop(optional)]
    version: Option<String>,
    #[prop(default = "pipeline")] noun: &'static str,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (submission, toasts) = (Submission::default(), Toasts::expect());
    let (published, report, has_choice) = (RwSignal::new(false), RwSignal::new(None), version.is_none() && !is_local());
    let title = format!("Export {}{}", subject(&pipelines, noun), hub_or_engine("", " for Control Hub"));
    let description = match pipelines.len() {
        1 => "As one JSON file, with its labels, its fragments and the definitions of the stages that it uses.",
        _ => "As pipelines.zip, with their labels, their fragments and the definitions of the stages that they use.",
    };
    let submit = move || {
        submission.run(export(pipelines.clone(), version.clone(), published.get()), move |(file, all)| {
            if all.iter().all(|outcome| outcome.result.is_ok()) {
                toasts.success(format!("Exported {file}."));
                on_close.run(());
            } else {
                report.set(Some(all));
            }
        });
    };
    let content = move || {
        match report.get() {
        Some(all) => outcomes(all, "Exported", on_close),
        None => view! {
            <Show when=move || has_choice>
                <fieldset class="field">
                    <legend>"What to export"</legend>
                    <Choice group="export" icon=LuPencil title="Latest work" chosen=published value=false>
                        "The draft, or the current version where there is no draft."
                    </Choice>
                    <Choice group="export" icon=LuGitCommitHorizontal title="Current version" chosen=published value=true>
                        "What was published last. A draft is left out."
                    </Choice>
                </fieldset>
            </Show>
            <Banner tone=Tone::Accent>
                <p>"Passwords, keys and tokens are left out, wherever they were typed. An import lists those to type again."</p>
            </Banner>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Export"</SubmitButton></DialogActions>
        }
        .into_any(),
    }
    };
    view! { <Dialog title description on_close on_submit=submit>{content}</Dialog> }.into_any()
}

/// Saves those that the hub does not refuse, and gives the file's name. It fails if none is left.
async fn export(
    mut items: Vec<Named>,
    version: Option<String>,
    published: bool,
) -> api::Result<(String, Vec<Outcome>)> {
    let mut all = Vec::new();
    loop {
        let pipelines = items.iter().map(|item| ToExport { id: item.id.clone(), version: version.clone() }).collect();
        let error = match api::pipelines::export(&Export { pipelines, published }).await {
            Ok((name, content)) => {
                save_file(&name, &content);
                all.extend(items.into_iter().map(|item| Outcome { item, result: Ok(None) }));
                return Ok((name, all));
            }
            Err(error) => error,
        };
        match at_fault(&error).filter(|at| *at < items.len() && items.len() > 1) {
            Some(at) => all.push(Outcome { item: items.remove(at), result: Err(error.to_string()) }),
            None => return Err(error),
        }
    }
}

fn at_fault(error: &api::Error) -> Option<usize> {
    error.field()?.strip_prefix("pipelines[")?.strip_suffix(']')?.parse().ok()
}
