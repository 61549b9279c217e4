//! What a run's rules have found, as its engine tells it.

use icondata_lu::{LuBellOff, LuBellRing, LuChevronRight};
use leptos::prelude::*;
use millrace_model::{Pipeline, Port};
use millrace_protocol::{AcknowledgeAlerts, AlertQuery, Job, Named, RecordView, RuleStatus};

use super::keeper::Keeper;
use super::{is_live, title_of};
use crate::api::{self, Remote, Submission};
use crate::designer::RecordCard;
use crate::kit::*;
use crate::page::{loaded, rows};

/// The state of a job's enabled rules, kept current while it runs.
#[derive(Clone, Copy)]
pub struct Rules {
    keeper: Keeper,
    /// Those on the engine that is chosen.
    statuses: Remote<Vec<RuleStatus>>,
    /// How many alerts stand on each other engine that holds the job, by its id.
    elsewhere: Remote<Vec<(String, usize)>>,
    /// The ids of the engine to ask and of the job. A pipeline with no enabled rule has nobody to ask.
    source: Memo<Option<(String, String)>>,
    /// How many alerts stand, over all instances.
    pub raised: Memo<usize>,
}

impl Rules {
    pub fn watch(job: Signal<Option<Job>>, document: Memo<Pipeline>) -> Self {
        let keeper = Keeper::new(job);
        let source = Memo::new(move |_| {
            let (job, has_rules) = (job.get()?, document.read().rules.iter().any(|rule| rule.enabled));
            Some((keeper.engine.get()?, job.id)).filter(|_| has_rules)
        });
        let status = Memo::new(move |_| job.read().as_ref().map(|job| (job.status, job.status_since)));
        let statuses = Remote::new(move || {
            status.track();
            let call = source.get().map(|(engine, job)| api::engine::rules(&engine, &job));
            async move { if let Some(call) = call { call.await } else { Ok(Vec::new()) } }
        });
        statuses.poll_while(move || source.read().is_some() && job.read().as_ref().is_some_and(is_live));

        let others = Memo::new(move |_| {
            let (mut engines, (chosen, id)) = (job.get()?.engines, source.get()?);
            engines.retain(|engine| engine.id != chosen);
            (!engines.is_empty()).then_some((id, engines))
        });
        let elsewhere = Remote::new(move || count_alerts(others.get().unwrap_or_default()));
        elsewhere.poll_while(move || others.read().is_some());
        let raised = Memo::new(move |_| {
            let there = elsewhere.with(|all| all.iter().map(|(_, count)| count).sum());
            statuses.with(|all| raised_among(all)).unwrap_or(0) + there.unwrap_or(0)
        });
        Self { keeper, statuses, elsewhere, source, raised }
    }

    /// The number of alerts that stand, if any do.
    pub fn mark(self) -> AnyView {
        let mark = |raised| view! { <span class="alert-count">{raised}<span class="sr-only">" raised"</span></span> };
        (move || Some(self.raised.get()).filter(|raised| *raised > 0).map(mark)).into_any()
    }
}

fn raised_among(statuses: &[RuleStatus]) -> usize {
    statuses.iter().filter(|status| status.alert.is_some()).count()
}

/// Asks one engine at a time, so that a job with many instances does not flood the hub with requests for tickets.
async fn count_alerts((job, engines): (String, Vec<Named>)) -> api::Result<Vec<(String, usize)>> {
    let mut counts = Vec::new();
    for Named { id, .. } in engines {
        // One that does not answer says so when it is chosen.
        if let Ok(statuses) = api::engine::rules(&id, &job).await {
            counts.push((id, raised_among(&statuses)));
        }
    }
    Ok(counts)
}

#[component]
pub fn Alerts(rules: Rules, document: Memo<Pipeline>) -> impl IntoView {
    let none = || {
        let text =
            "Enable a metric, data or drift rule in the pipeline. Its alerts appear here from the next start on.";
        view! { <EmptyState icon=LuBellOff title="No rules are being watched" text /> }
    };
    let options = Memo::new(move |_| {
        let (mut options, counts) = (rules.keeper.all.get(), rules.elsewhere.value.get().unwrap_or_default());
        for (id, label) in &mut options {
            if let Some((_, count)) = counts.iter().find(|(engine, count)| engine == id && *count > 0) {
                *label = format!("{label}: {count} raised");
            }
        }
        options
    });
    let list = loaded(rules.statuses, move |statuses| {
        let alerts_first = Memo::new(move |_| {
            let mut statuses = statuses.get();
            statuses.sort_by_key(|status| status.alert.is_none());
            statuses
        });
        view! {
            <Show when=move || !statuses.read().is_empty() fallback=none>
                {rows(alerts_first, |status| &status.rule, move |status| rule(status, rules, document))}
            </Show>
        }
        .into_any()
    });
    (rules.keeper.select(options), list).into_any()
}

fn rule(status: Memo<RuleStatus>, rules: Rules, document: Memo<Pipeline>) -> AnyView {
    let (id, submission) = (StoredValue::new(status.read().rule.clone()), Submission::default());
    let acknowledge = move |_| {
        let Some((engine, job)) = rules.source.get() else { return };
        let on_engine = api::engine::acknowledge_alert(&engine, &job, &id.read_value());
        let (about, engine, rule) = (Some(job), Some(engine), Some(id.get_value()));
        let on_hub = api::alerts::acknowledge(&AcknowledgeAlerts::Matching(AlertQuery {
            about,
            engine,
            rule,
            ..AlertQuery::default()
        }));
        // The hub goes first, or it might take the rule's next alert for this one.
        submission.run(
            async move { if crate::local::is_local() { Ok(()) } else { on_hub.await.map(drop) }.and(on_engine.await) },
            move |()| rules.statuses.reload(),
        );
    };
    let label = Memo::new(move |_| status.read().label.clone());
    let alert = Memo::new(move |_| status.read().alert.clone());
    let raised = move || {
        alert.get().map(|alert| {
            view! {
                <div class="rule-alert" role="alert">
                    <Icon icon=LuBellRing />
                    <p>{alert.text}</p>
                    <time class="muted">{format::date_time(alert.raised_at)}</time>
                    <button data-needs="runner" type="button" class="btn small" on:click=acknowledge>"Acknowledge"</button>
                </div>
            }
        })
    };
    let place = move || {
        let document = document.read();
        let Port { stage, output } = document.rules.iter().find(|rule| rule.id == *id.read_value())?.on.as_ref()?;
        let output = if output == millrace_model::MAIN_OUTPUT { String::new() } else { format!(" ({output})") };
        Some(format!("after {}{output}", title_of(&document, stage)))
    };
    view! {
        <article class="watched-rule" aria-label=label>
            <header>
                <strong>{label}</strong>
                <Badge>{move || status.read().kind.label()}</Badge>
                <span class="muted">{place}</span>
                <span class="rule-tally">{move || tally(&status.read())}</span>
            </header>
            {raised}
            {move || trouble(&status.read()).map(|text| view! { <p class="has-errors">{text}</p> })}
            <ErrorBanner message=submission.message() />
            <Samples status />
        </article>
    }
    .into_any()
}

fn tally(status: &RuleStatus) -> String {
    match (status.value, &status.on) {
        (Some(value), _) if value >= 100.0 => format!("Latest value {}", format::count(value.round() as u64)),
        (Some(value), _) => format!("Latest value {}", (value * 100.0).round() / 100.0),
        (None, None) => "No value yet".to_owned(),
        (None, Some(_)) => format!("Matched {} of {}", format::count(status.matched), format::count(status.evaluated)),
    }
}

fn trouble(status: &RuleStatus) -> Option<String> {
    let times = format::plural(status.failed as usize, "time");
    status.failure.as_ref().map(|failure| format!("The condition could not be evaluated {times}. {failure}"))
}

/// The records are taken when the list is opened, and then hold still, so that they can be read.
#[component]
fn Samples(status: Memo<RuleStatus>) -> impl IntoView {
    let shown = RwSignal::new(Vec::<RecordView>::new());
    let toggle = move |event: web_sys::Event| {
        let is_open = event_target::<web_sys::Element>(&event).has_attribute("open");
        if let Some(status) = status.try_get_untracked() {
            shown.set(if is_open { status.samples } else { Vec::new() });
        }
    };
    let cards = move || shown.get().into_iter().map(|record| view! { <RecordCard record /> }).collect_view();
    view! {
        <Show when=move || !status.read().samples.is_empty()>
            <details class="rule-samples" on:toggle=toggle>
                <summary><Icon icon=LuChevronRight />"Sample records"</summary>
                <div class="record-cards">{cards}</div>
            </details>
        </Show>
    }
    .into_any()
}
