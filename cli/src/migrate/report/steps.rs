//! The commands to run next. A step that nothing calls for is left out.

use std::collections::BTreeSet;

use millrace_model::PipelineKind;
use millrace_protocol::Readiness;

use super::markdown::{Page, code, link, text, word};
use super::{plural, some_of};
use crate::migrate::folder::{NAMED, SHARED};
use crate::migrate::migration::{Migrated, Migration, UsedConnection};

type Step = fn(&mut Page, &Migration);

pub fn write(page: &mut Page, migration: &Migration) {
    let any = |holds: fn(&Migrated) -> bool| migration.pipelines.iter().any(holds);
    let steps: [(bool, &str, Step); 7] = [
        (true, "Reach a hub", hub),
        (!migration.shared_connections.is_empty(), "Create the shared connections", shared),
        (!migration.named_connections.is_empty(), "Fill in Control Hub's connections", named),
        (true, "Put the pipelines on the hub", apply),
        (any(|one| one.spec.draft || one.is_published_unfinished), "Finish the drafts", drafts),
        (any(|one| !one.credentials.is_empty()), "Give the engines their credentials", credentials),
        (any(|one| one.needs.kind == PipelineKind::Pipeline), "Run one", run),
    ];
    page.heading(2, "What to do next");
    page.paragraph("Run these commands in the folder that holds this report.");
    for (number, (_, title, step)) in (1..).zip(steps.into_iter().filter(|(is_due, ..)| *is_due)) {
        page.heading(3, &format!("{number}. {title}"));
        step(page, migration);
    }
}

fn hub(page: &mut Page, _: &Migration) {
    page.paragraph(
        "If you have one, run `millrace login --url URL`. If not, run `millrace up --data-dir ~/millrace-data` in \
         another terminal, and then here:",
    );
    page.commands(["export MILLRACE_TOKEN=$(cat ~/millrace-data/admin.token)".to_owned()]);
}

fn shared(page: &mut Page, migration: &Migration) {
    page.paragraph(&format!(
        "Several stages had the same address and login, which are now in {}. A secret is read from its variable. If \
         that is blank the connection is made without it, so you can run the command again once you have it.",
        link(SHARED, SHARED)
    ));
    connections(page, &migration.shared_connections);
    let variables = migration.shared_connections.iter().flat_map(|used| used.described.secrets.values());
    let exports = variables.map(|variable| format!("export {}=''", variable.env));
    page.commands(exports.chain([format!("millrace connection save {SHARED}")]));
}

fn named(page: &mut Page, migration: &Migration) {
    page.paragraph(&format!(
        "An export holds only the name of a Control Hub connection, or only its id. Copy each one's address and login \
         from Control Hub into {}, and keep that file out of git if you type a secret into it. An entry that is still \
         blank is refused, and the others are saved. One replaces the hub's connection of its name, if there is one.",
        link(NAMED, NAMED)
    ));
    connections(page, &migration.named_connections);
    page.commands([format!("millrace connection save {NAMED}")]);
}

fn connections(page: &mut Page, all: &[UsedConnection]) {
    let row = |UsedConnection { described, pipelines }: &UsedConnection| {
        [text(&described.name), code(&described.connection_type), some_of(pipelines.iter().map(|name| text(name)))]
    };
    page.table(["Connection", "Type", "Used by"], all.iter().map(row));
}

fn apply(page: &mut Page, migration: &Migration) {
    let drafts = migration.documents().filter(|one| one.spec.draft).count();
    let outcome = match (migration.documents().count() - drafts, drafts) {
        (all, 0) => format!("publishes all {all}"),
        (0, all) => format!("stores all {all} as drafts"),
        (published, _) => format!("publishes {published}, stores {}", plural(drafts, "draft")),
    };
    page.paragraph(&format!("This shows its plan and asks. It {outcome}, and starts nothing."));
    let unfinished: Vec<_> = migration.documents().filter(|one| one.is_published_unfinished).collect();
    if !unfinished.is_empty() {
        page.paragraph(&format!(
            "Even a draft can only hold a published fragment, so it publishes {} that cannot run yet: {}.",
            plural(unfinished.len(), "fragment"),
            some_of(unfinished.iter().map(|one| link(&one.needs.name, &one.needs.id))),
        ));
    }
    page.commands(["millrace apply .".to_owned()]);
}

fn drafts(page: &mut Page, _: &Migration) {
    page.paragraph(
        "[Each pipeline](#each-pipeline) lists what a draft needs. Finish a fragment before the pipelines that hold \
         it, each in one of two ways:",
    );
    page.list([
        "**In its file.** Mend it, and run the commands under its name. They supply its secrets and publish it in \
         place of its draft, and change nothing else."
            .to_owned(),
        "**In the designer.** Check it in there, and set `draft: false` in its `.hub.yaml` file.".to_owned(),
    ]);
    page.paragraph(
        "**After any work in the designer, pull before you apply again**, or the file's older text takes the place of \
         that work. Commit the folder first: `millrace pull . --force` replaces every file that differs from the hub, \
         even one whose edits you have not applied. Pull after mending a fragment too, to renew the copies of it.",
    );
}

fn credentials(page: &mut Page, migration: &Migration) {
    page.paragraph(
        "These came from a credential store. Add an option for each to `millrace engine`, `up` or `run`, with the file \
         that holds it:",
    );
    let names: BTreeSet<_> = migration.pipelines.iter().flat_map(|one| &one.credentials).collect();
    page.commands(names.into_iter().map(|name| format!("--credential {}", word(&format!("{name}=file:PATH")))));
}

fn run(page: &mut Page, migration: &Migration) {
    let pipelines = migration.pipelines.iter().filter(|one| one.needs.kind == PipelineKind::Pipeline);
    let distance = |one: &&Migrated| {
        let readiness = one.needs.readiness();
        (readiness > Readiness::Waiting, one.is_last_run_lost, one.checkpoint().is_none(), readiness)
    };
    let Some(one) = pipelines.min_by_key(distance) else { return };
    if one.is_last_run_lost {
        page.paragraph("**Its last run's state is damaged**, so first see [its entry](#each-pipeline).");
    }
    let (name, resumes) = (word(&one.needs.name), one.checkpoint().is_some());
    page.paragraph(&format!(
        "Stop it in StreamSets first. For {}, as an example, {}:",
        link(&one.needs.name, &one.needs.id),
        if resumes { "give the job its offset before its first start" } else { "this reads from the beginning" }
    ));
    let upload = resumes.then(|| format!("millrace job offsets upload {name} {}", word(&one.offset_file())));
    let create = format!("millrace job create --pipeline {name} --name {name}");
    page.commands([create].into_iter().chain(upload).chain([format!("millrace job start {name}")]));

    page.paragraph("Or with no hub:");
    let is_shared = migration.shared_connections.iter().any(|used| used.pipelines.contains(&one.needs.name));
    let files = [(is_shared, SHARED), (!one.needs.connections_needed.is_empty(), NAMED)].into_iter();
    let connections: String =
        files.filter(|(is_used, _)| *is_used).map(|(_, file)| format!(" --connections {file}")).collect();
    page.commands([format!(
        "millrace run {} --state-dir {}{connections}",
        word(&one.needs.id),
        word(&one.state_folder())
    )]);
}
