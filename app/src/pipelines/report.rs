//! What came of importing a file.

use icondata_lu::LuChevronRight;
use indexmap::IndexMap;
use leptos::prelude::*;
use millrace_model::{Issue, PipelineKind};
use millrace_protocol::{ImportReport, ImportedPipeline, WantedConnection};

use super::path_of;
use crate::connections::match_form;
use crate::kit::*;

#[derive(Clone)]
pub struct FileOutcome {
    pub name: String,
    pub result: Result<ImportReport, String>,
}

/// Is told a pipeline's id, and the connection that it no longer wants.
type OnMatched = Callback<(String, WantedConnection)>;

#[component]
pub fn FileReport(outcome: FileOutcome, on_matched: OnMatched) -> impl IntoView {
    let ImportReport { pipelines, fragments, refused } =
        outcome.result.unwrap_or_else(|reason| ImportReport { refused: vec![reason], ..Default::default() });
    let summary = match (pipelines.len(), refused.len()) {
        (0, _) => "Not imported".to_owned(),
        (imported, 0) => format!("{imported} imported"),
        (imported, skipped) => format!("{imported} imported, {skipped} skipped"),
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
            {pipelines.into_iter().map(|pipeline| pipeline_report(pipeline, open, on_matched)).collect_view()}
            {(!fragments.is_empty()).then(|| view! { <p class="detail">"Embedded fragments, which are published here"</p> })}
            {fragments.into_iter().map(|fragment| pipeline_report(fragment, false, on_matched)).collect_view()}
        </section>
    }
}

fn pipeline_report(imported: ImportedPipeline, open: bool, on_matched: OnMatched) -> AnyView {
    let ImportedPipeline { id, kind, name, is_reused, secrets_needed, connections_needed, verdict } = imported;
    let (secrets, features, issues) =
        (secrets_needed.len(), verdict.unsupported_features().len(), verdict.issues.len());
    let (unmatched, is_sound) = (RwSignal::new(connections_needed.len()), secrets + features + issues == 0);
    let statuses = move || {
        let unmatched = unmatched.get();
        let all = [
            (is_sound && unmatched == 0, Tone::Success, "Ready".to_owned()),
            (secrets > 0, Tone::Warning, format!("Needs {}", format::plural(secrets, "secret"))),
            (unmatched > 0, Tone::Warning, format!("Needs {}", format::plural(unmatched, "connection"))),
            (features > 0, Tone::Danger, format!("{features} unsupported")),
            (issues > 0, Tone::Warning, format::plural(issues, "issue")),
        ];
        all.map(|(applies, tone, text)| applies.then(|| view! { <StatusPill tone>{text}</StatusPill> }))
    };
    let remark = match (is_reused, is_sound && connections_needed.is_empty() && verdict.warnings.is_empty()) {
        (true, _) => Some("This hub already had the same fragment, so no other was made."),
        (false, true) => Some("Nothing in it needs mending."),
        (false, false) => None,
    };
    let form = |wanted: WantedConnection| {
        let matched = (id.clone(), wanted.clone());
        let on_matched = Callback::new(move |()| {
            *unmatched.write() -= 1;
            on_matched.run(matched.clone());
        });
        match_form(id.clone(), wanted, on_matched)
    };
    let matches: Vec<_> = connections_needed.into_iter().map(form).collect();
    view! {
        <div class="import-pipeline" role="group" aria-label=name.clone()>
            <details open=open>
                <summary>
                    <Icon icon=LuChevronRight />
                    <strong class="truncate">{name.clone()}</strong>
                    {(kind == PipelineKind::Fragment).then(|| view! { <Badge>"Fragment"</Badge> })}
                    {statuses}
                </summary>
                {remark.map(|remark| view! { <p class="muted">{remark}</p> })}
                {matches}
                {findings("Needs these secrets", Tone::Warning, &secrets_needed)}
                {findings("Uses these unsupported things", Tone::Danger, &verdict.unsupported)}
                {findings("To mend in the designer", Tone::Warning, &verdict.issues)}
                {findings("Good to know", Tone::Neutral, &verdict.warnings)}
            </details>
            <a class="btn small" href=path_of(kind, &id) aria-label=format!("Open {name}")>"Open"</a>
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
