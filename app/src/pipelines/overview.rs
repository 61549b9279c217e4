//! What all the pipelines of an import need, the most common first.

use leptos::prelude::*;
use millrace_protocol::{Hindrance, HindranceKind, Overview, Readiness};

use crate::kit::*;

pub fn overview(overview: Overview) -> AnyView {
    let count = |(readiness, text): (Readiness, String)| {
        let tone = match readiness {
            Readiness::Ready => Tone::Success,
            Readiness::Waiting | Readiness::ToMend => Tone::Warning,
            Readiness::Blocked => Tone::Danger,
        };
        view! { <StatusPill tone>{text}</StatusPill> }.into_any()
    };
    let counts: Vec<_> = overview.counts().map(count).collect();
    let rows: Vec<_> = overview.hindrances.into_iter().map(row).collect();
    let ranking = (!rows.is_empty())
        .then(|| view! { <ol tabindex="0" aria-label="What holds them up, most common first">{rows}</ol> }.into_any());
    view! {
        <section class="import-overview" aria-label="Summary">
            <header class="row"><h3>"Summary"</h3>{counts}</header>
            {ranking}
        </section>
    }
    .into_any()
}

fn row(Hindrance { kind, what, pipelines }: Hindrance) -> AnyView {
    let tone = if kind == HindranceKind::Unsupported { Tone::Danger } else { Tone::Warning };
    let held_up = format::plural(pipelines.len(), "pipeline");
    let names = pipelines.into_iter().map(|pipeline| pipeline.name).collect::<Vec<_>>().join(", ");
    view! {
        <li>
            <Badge tone>{kind.label()}</Badge>
            <div>{what}<div class="detail truncate" title=names.clone()>{names.clone()}</div></div>
            <span class="muted">{held_up}</span>
        </li>
    }
    .into_any()
}
