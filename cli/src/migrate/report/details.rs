//! The report's long lists: offsets, secrets, each pipeline, and skipped files.

use std::collections::BTreeSet;

use millrace_model::secrets::left_out;
use millrace_model::{Issue, PipelineKind};
use millrace_protocol::Readiness;

use super::markdown::{Page, code, link, message, text, word};
use super::title;
use crate::connections_file::Variable;
use crate::migrate::migration::{Migrated, Migration, Offset};

const DOUBTFUL: &str = "**Check it first:** its last run's state is damaged, so the offset may be behind, or belong to \
                        other parameters. It would resume";
const PUBLISHED: &str = "It is published as it is, since even a draft can only hold a published fragment.";

pub fn write(page: &mut Page, migration: &Migration) {
    offsets(page, &migration.pipelines);
    secrets(page, migration);
    page.heading(2, "Each pipeline");
    if !migration.embedded.is_empty() {
        page.heading(3, "Fragments found inside pipelines");
        let row = |one: &Migrated| [label(one), title(one.needs.readiness()).to_owned(), code(&one.source)];
        page.table(["Fragment", "State", "From"], migration.embedded.iter().map(row));
        migration.embedded.iter().filter(|one| !one.needs.is_ready()).for_each(|one| unfinished(page, one));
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
                let start = if one.is_last_run_lost { DOUBTFUL } else { "Resumes" };
                format!("{start} from {}, or {}", code(&one.offset_file()), code(&one.state_folder()))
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
            format!("**Secret:** {}. Supply it for the fragment first.", place(issue))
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

    if one.spec.draft || one.is_published_unfinished {
        let when = if needs.verdict.is_valid() { "To finish it" } else { "Once its file is mended" };
        page.paragraph(&format!("{when} (pull first if you have worked on it in the designer):"));
        page.commands(finishing(one));
    }
}

/// They publish it by way of its files, so that those agree with the hub, and they touch nothing else.
fn finishing(one: &Migrated) -> Vec<String> {
    let export = |(place, variable): (&String, &Variable)| format!("export {}=''  # {place}", variable.env);
    let mut commands: Vec<_> = one.variables.iter().map(export).collect();
    let file = word(&one.hub_file());
    // GNU's and BSD's `sed -i` agree only if they keep a copy.
    commands
        .extend(one.spec.draft.then(|| format!("sed -i.old 's/^draft: true/draft: false/' {file} && rm {file}.old")));
    let mut apply = format!("millrace apply . --only {} --replace-drafts", word(&one.needs.id));
    apply.extend((!one.variables.is_empty()).then(|| format!(" --values {}", word(&one.values_file()))));
    apply.extend(one.spec.document.has_boxes().then_some(" --update-fragments"));
    commands.push(apply);
    commands
}

fn label(one: &Migrated) -> String {
    let kind = if one.needs.kind == PipelineKind::Fragment { " (fragment)" } else { "" };
    link(&one.needs.name, &one.needs.id) + kind
}

fn remarks(one: &Migrated) -> Vec<String> {
    let mut all: Vec<_> = one.remarks.iter().map(|remark| message(remark)).collect();
    if let Some(Offset::NotConverted { reason }) = &one.offset {
        all.push(format!("**Its offset was not converted.** {}", message(reason)));
    }
    all.extend(one.is_published_unfinished.then(|| PUBLISHED.to_owned()));
    all.extend(one.needs.verdict.warnings.iter().map(finding));
    all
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
