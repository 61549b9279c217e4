//! The report's long lists: offsets, secrets, each pipeline, and skipped files.

use std::collections::BTreeSet;

use millrace_model::secrets::left_out;
use millrace_model::{Issue, PipelineKind};
use millrace_protocol::Readiness;

use super::markdown::{Page, code, link, message, text, word};
use super::title;
use crate::connections_file::Variable;
use crate::migrate::migration::{Migrated, Migration, Offset};

pub fn write(page: &mut Page, migration: &Migration) {
    offsets(page, &migration.pipelines);
    secrets(page, migration);
    page.heading(2, "Each pipeline");
    let lacking: Vec<_> = migration.embedded.iter().filter(|one| !one.variables.is_empty()).collect();
    if !lacking.is_empty() {
        page.heading(3, "Fragments inside them that need secrets");
        lacking.into_iter().for_each(|one| unfinished(page, one));
    }
    for readiness in Readiness::ALL.into_iter().filter(|readiness| migration.overview.count(*readiness) > 0) {
        page.heading(3, title(readiness));
        let all = migration.pipelines.iter().filter(|one| one.needs.readiness() == readiness);
        if readiness == Readiness::Ready {
            let row = |one: &Migrated| [label(one), code(&one.source), remarks(one).join("<br>")];
            page.table(["Pipeline", "From", "Good to know"], all.map(row));
        } else {
            all.for_each(|one| unfinished(page, one));
        }
    }
    if !migration.skipped.is_empty() {
        page.heading(2, "Skipped files");
        page.table(["File", "Why"], migration.skipped.iter().map(|file| [code(&file.path), message(&file.reason)]));
    }
}

fn secrets(page: &mut Page, migration: &Migration) {
    let shared = migration.shared_connections.iter().map(|used| &used.described);
    let of_connections = shared.map(|one| (format!("The connection {}", text(&one.name)), &one.secrets));
    let owners = of_connections.chain(migration.documents().map(|one| (label(one), &one.variables)));
    let mut rows = Vec::new();
    for (owner, variables) in owners {
        rows.extend(variables.iter().map(|(place, variable)| [owner.clone(), code(place), code(&variable.env)]));
    }
    if !rows.is_empty() {
        page.heading(2, "Secrets to supply");
        page.paragraph(
            "`SECRET-LEFT-OUT` stands in each of these places. Put the secret in the environment variable, and run \
             the command that is given for its connection above, or for its pipeline below.",
        );
        page.table(["For", "Place", "Variable"], rows);
    }
}

/// They are the likely cause of a setting that is called blank but is not.
fn blank_parameters(one: &Migrated) -> Option<String> {
    let (document, issues) = (&one.spec.document, &one.needs.verdict.issues);
    let faulty = document.stages.iter().filter(|stage| issues.iter().any(|it| it.stage.as_ref() == Some(&stage.id)));
    let mut read: Vec<_> = faulty.flat_map(|stage| document.parameters_read_by(stage)).collect();
    read.extend(document.parameters.clone().into_iter().filter(|_| issues.iter().any(|it| it.stage.is_none())));
    let blank: BTreeSet<_> = read.iter().filter(|(_, value)| value.is_empty()).map(|(name, _)| code(name)).collect();
    let names = Vec::from_iter(blank).join(", ");
    (!names.is_empty()).then(|| format!("These `parameters` are blank, and values for them may mend that: {names}"))
}

fn offsets(page: &mut Page, all: &[Migrated]) {
    page.heading(2, "Offsets");
    let row = |one: &Migrated| {
        let outcome = match one.offset.as_ref()? {
            Offset::Converted { .. } => {
                format!("Resumes from {}, or {}", code(&one.offset_file()), code(&one.state_folder()))
            }
            Offset::NotConverted { reason } => format!("**Not converted.** {}", message(reason)),
        };
        Some([label(one), outcome])
    };
    let rows: Vec<_> = all.iter().filter_map(row).collect();
    if rows.is_empty() {
        return page.paragraph(
            "None was found, so **every pipeline reads from the beginning**. Exports hold no offsets. To carry on where \
             Data Collector stopped, migrate its data directory, the one that holds `pipelines` and `runInfo`.",
        );
    }
    page.paragraph(
        "A pipeline resumes only if it is given its offset: the file goes to `millrace job offsets upload`, or the \
         folder to `millrace run --state-dir`. One whose offset was not converted, or that is not listed, starts as \
         its origin's settings say, which is usually from the beginning.",
    );
    page.table(["Pipeline", "Offset"], rows);
}

fn unfinished(page: &mut Page, one: &Migrated) {
    let (needs, left_out) = (&one.needs, left_out(&one.spec.document));
    page.heading(4, &label(one));
    let unsupported = needs.verdict.unsupported.iter().map(|issue| format!("**Unsupported:** {}", finding(issue)));
    let issues = needs.verdict.issues.iter().map(|issue| format!("**To mend:** {}", finding(issue)));
    let connections = needs.connections_needed.iter().map(|wanted| format!("**Connection:** {}", text(&wanted.name)));
    let secret = |issue: &Issue| match left_out.contains(issue) {
        true if issue.field.as_ref().is_some_and(|field| field.starts_with("fragment.")) => {
            format!("**Secret:** {}. It is supplied for the fragment.", place(issue))
        }
        true => format!("**Secret:** {}", place(issue)),
        false => format!("**Secret:** {}", message(&issue.message)),
    };
    let all = unsupported
        .chain(issues)
        .chain(blank_parameters(one))
        .chain(connections)
        .chain(needs.secrets_needed.iter().map(secret));
    let mut lines: Vec<_> = all.chain(remarks(one)).chain([format!("From {}", code(&one.source))]).collect();
    lines.dedup();
    page.list(lines);

    if !one.variables.is_empty() {
        page.commands(supplying(one));
    }
}

fn supplying(one: &Migrated) -> Vec<String> {
    let export = |(place, variable): (&String, &Variable)| format!("export {}=''  # {place}", variable.env);
    let mut commands: Vec<_> = one.variables.iter().map(export).collect();
    // One that is no draft is a fragment, whose secrets must reach the pipelines that hold it.
    let only = if one.spec.draft { format!(" --only {}", word(&one.needs.id)) } else { String::new() };
    commands.push(format!("millrace apply .{only} --values {} --replace-drafts", word(&one.values_file())));
    if one.spec.draft && one.needs.readiness() == Readiness::Waiting && one.needs.kind == PipelineKind::Pipeline {
        commands.push(format!("millrace pipeline publish {} -m Migrated", word(&one.needs.name)));
    }
    commands
}

fn label(one: &Migrated) -> String {
    let kind = if one.needs.kind == PipelineKind::Fragment { " (fragment)" } else { "" };
    link(&one.needs.name, &one.needs.id) + kind
}

fn remarks(one: &Migrated) -> Vec<String> {
    one.remarks.iter().map(|remark| message(remark)).chain(one.needs.verdict.warnings.iter().map(finding)).collect()
}

fn finding(issue: &Issue) -> String {
    let (message, place) = (message(&issue.message), place(issue));
    if place.is_empty() { message } else { format!("{message} ({place})") }
}

/// An entry of the document's `unsupported` list is no setting that the user would know.
fn place(issue: &Issue) -> String {
    let field = issue.field.iter().filter(|field| !field.contains("unsupported["));
    issue.stage.iter().chain(field).map(|part| code(part)).collect::<Vec<_>>().join(" › ")
}
