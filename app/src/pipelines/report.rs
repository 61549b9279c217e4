//! What came of importing a file.

use icondata_lu::LuChevronRight;
use indexmap::IndexMap;
use leptos::prelude::*;
use millrace_model::Issue;
use millrace_protocol::{ImportReport, ImportedPipeline};

use super::pipeline_path;
use crate::kit::*;

#[derive(Clone)]
pub struct FileOutcome {
    pub name: String,
    pub result: Result<ImportReport, String>,
}

#[component]
pub fn FileReport(outcome: FileOutcome) -> impl IntoView {
    let ImportReport { pipelines, refused } =
        outcome.result.unwrap_or_else(|reason| ImportReport { pipelines: Vec::new(), refused: vec![reason] });
    let summary = match pipelines.len() {
        0 => "Not imported".to_owned(),
        count => format!("{} imported", format::plural(count, "pipeline")),
    };
    let open = pipelines.len() == 1;
    let refusal = |reason: String| view! { <Banner tone=Tone::Danger><p>{reason}</p></Banner> };
    view! {
        <section class="import-file" aria-label=outcome.name.clone()>
            <header class="spread">
                <h3 class="truncate">{outcome.name.clone()}</h3>
                <span class="muted">{summary}</span>
            </header>
            {refused.into_iter().map(refusal).collect_view()}
            {pipelines.into_iter().map(|pipeline| pipeline_report(pipeline, open)).collect_view()}
        </section>
    }
}

fn pipeline_report(ImportedPipeline { id, name, verdict }: ImportedPipeline, open: bool) -> AnyView {
    let (tone, status) = match (verdict.unsupported_features().len(), verdict.issues.len()) {
        (0, 0) => (Tone::Success, "Ready".to_owned()),
        (0, issues) => (Tone::Warning, format::plural(issues, "issue")),
        (features, _) => (Tone::Danger, format!("{features} unsupported")),
    };
    let clean = verdict.is_valid() && verdict.warnings.is_empty();
    view! {
        <div class="import-pipeline">
            <details open=open>
                <summary>
                    <Icon icon=LuChevronRight />
                    <strong class="truncate">{name.clone()}</strong>
                    <StatusPill tone>{status}</StatusPill>
                </summary>
                {clean.then(|| view! { <p class="muted">"Nothing in it needs mending."</p> })}
                {findings("Not supported", Tone::Danger, &verdict.unsupported)}
                {findings("To mend in the designer", Tone::Warning, &verdict.issues)}
                {findings("Good to know", Tone::Neutral, &verdict.warnings)}
            </details>
            <a class="btn small" href=pipeline_path(&id) aria-label=format!("Open {name}")>"Open"</a>
        </div>
    }
    .into_any()
}

/// Each message once, with the places that it is about.
fn findings(title: &'static str, tone: Tone, issues: &[Issue]) -> Option<AnyView> {
    let mut places = IndexMap::<&str, Vec<String>>::new();
    for issue in issues {
        // An entry of the document's `unsupported` list is no setting that the user would know.
        let field = issue.field.iter().filter(|field| !field.starts_with("unsupported["));
        let place: Vec<&str> = issue.stage.iter().chain(field).map(String::as_str).collect();
        places.entry(&issue.message).or_default().extend((!place.is_empty()).then(|| place.join(" › ")));
    }
    let item = |(message, places): (&str, Vec<String>)| {
        view! { <li>{message.to_owned()}<div class="detail mono">{places.join(", ")}</div></li> }
    };
    let items = places.into_iter().map(item).collect_view();
    let class = format!("findings {}", tone.class());
    (!issues.is_empty()).then(|| view! { <div class=class><h4>{title}</h4><ul>{items}</ul></div> }.into_any())
}
