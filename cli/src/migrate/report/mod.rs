//! What a migration tells its user: a page of Markdown, and a few lines on the terminal.

mod details;
mod markdown;
mod steps;

use std::path::Path;

use millrace_model::PipelineKind;
use millrace_protocol::{Hindrance, Readiness};

use self::markdown::{Page, code, link, message};
use super::migration::{Migration, Offset};
use crate::output;

/// How many of the pipelines that share something are named beside it.
const EXAMPLES: usize = 3;

pub fn summary(migration: &Migration, report: &Path) -> String {
    let Migration { overview, pipelines, shared_connections, skipped, .. } = migration;
    let mut lines = vec![format!("Converted {}: {}", converted(migration), output::overview(overview))];
    let resuming = pipelines.iter().filter(|one| one.checkpoint().is_some()).count();
    let lost = pipelines.iter().filter(|one| matches!(one.offset, Some(Offset::NotConverted { .. }))).count();
    let remarks = [
        (migration.embedded.len(), "more fragment", "found inside pipelines"),
        (shared_connections.len(), "shared connection", "made of repeated settings"),
        (resuming, "offset", "converted"),
        (lost, "offset", "could not be converted"),
        (skipped.len(), "file", "skipped"),
    ];
    let remarks = remarks.into_iter().filter(|(count, ..)| *count > 0);
    lines.extend(remarks.map(|(count, noun, what)| format!("{} {what}.", plural(count, noun))));
    lines.push(format!("Next, read {}. It has the commands to run.", report.display()));
    lines.join("\n")
}

pub fn markdown(migration: &Migration, source: &Path) -> String {
    let mut page = Page::default();
    page.heading(1, "Migration report");
    page.paragraph(&format!(
        "Millrace converted {} from {}. Nothing was run, and no file here holds a secret that it could recognise. \
         **Hosts and folders are still those of your StreamSets system**, so look at a pipeline before you start it.",
        converted(migration),
        code(&source.to_string_lossy()),
    ));
    let row = |readiness: Readiness| {
        let (count, title) = (migration.overview.count(readiness), title(readiness));
        let state = format!("[{title}](#{})", title.to_lowercase().replace(' ', "-"));
        (count > 0).then(|| [count.to_string(), state, meaning(readiness).to_owned()])
    };
    page.table(["Count", "State", "Meaning"], Readiness::ALL.into_iter().filter_map(row));
    if !migration.embedded.is_empty() {
        page.paragraph(&format!(
            "Besides those, it found {} [inside pipelines](#fragments-found-inside-pipelines), which makes {} in all.",
            plural(migration.embedded.len(), "fragment"),
            migration.documents().count(),
        ));
    }
    if !migration.skipped.is_empty() {
        page.paragraph(&format!("It [skipped](#skipped-files) {}.", plural(migration.skipped.len(), "file")));
    }
    steps::write(&mut page, migration);
    ranking(&mut page, &migration.overview.hindrances);
    details::write(&mut page, migration);
    page.0
}

fn ranking(page: &mut Page, hindrances: &[Hindrance]) {
    if hindrances.is_empty() {
        return;
    }
    page.heading(2, "What holds them up, most common first");
    let row = |Hindrance { kind, what, pipelines }: &Hindrance| {
        let examples = some_of(pipelines.iter().map(|pipeline| link(&pipeline.name, &pipeline.id)));
        [pipelines.len().to_string(), kind.label().to_owned(), message(what), examples]
    };
    page.table(["Pipelines", "Kind", "What", "Which"], hindrances.iter().map(row));
}

fn title(readiness: Readiness) -> &'static str {
    match readiness {
        Readiness::Ready => "Ready",
        Readiness::Waiting => "Waiting",
        Readiness::ToMend => "To mend",
        Readiness::Blocked => "Blocked",
    }
}

fn meaning(readiness: Readiness) -> &'static str {
    match readiness {
        Readiness::Ready => "Valid as they are. Their sources and destinations have not been tried.",
        Readiness::Waiting => "They lack only secrets or connections, which the steps below supply.",
        Readiness::ToMend => "A setting is blank or wrong. Change it in the file, or in the designer.",
        Readiness::Blocked => {
            "They use something that Millrace lacks. Replace or remove it, or leave them on StreamSets."
        }
    }
}

fn converted(migration: &Migration) -> String {
    let count = |kind| migration.pipelines.iter().filter(|one| one.needs.kind == kind).count();
    let counts = [PipelineKind::Pipeline, PipelineKind::Fragment].map(|kind| (count(kind), kind.noun()));
    let present = counts.into_iter().filter(|(count, _)| *count > 0);
    present.map(|(count, noun)| plural(count, noun)).collect::<Vec<_>>().join(" and ")
}

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn some_of(all: impl ExactSizeIterator<Item = String>) -> String {
    let more = all.len().saturating_sub(EXAMPLES);
    let named = all.take(EXAMPLES).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {more} more") }
}
