//! How a job is run: asking for its settings, and showing them.

use leptos::prelude::*;
use millrace_model::EngineType;
use millrace_protocol::{Engine, Failover, JobSettings, MAX_INSTANCES, MAX_STOP_SECONDS, Named};

use crate::api::Submission;
use crate::engines::{badges, parse_labels, use_engines};
use crate::jobs::names;
use crate::kit::*;

/// Each choice, its name, and what it costs.
const FAILOVERS: [(Failover, &str, &str); 3] = [
    (
        Failover::Off,
        "Stay on its engine",
        "It runs on while the hub is away. If its engine is lost, nothing moves until that is back.",
    ),
    (
        Failover::NeverTwice,
        "Move, and never run twice",
        "It moves within seconds. An engine that is cut off stops it first, so a long outage of the hub pauses it.",
    ),
    (
        Failover::StayUp,
        "Move, and stay up",
        "It moves within seconds. An engine that is cut off keeps it going, so records may be written twice.",
    ),
];
const ANY_COUNT: i64 = u32::MAX as i64;

/// Takes its first values from `settings`, and from then on writes them. Submitting the form around it checks the
/// numbers; `submission` brings the hub's objections to the fields.
#[component]
pub fn SettingsForm(
    settings: RwSignal<JobSettings>,
    engine_type: Signal<EngineType>,
    submission: Submission,
) -> impl IntoView {
    let first = settings.get_untracked();
    let limit = |limit: Option<u32>| limit.map(|limit| limit.to_string()).unwrap_or_default();
    let [description, labels, tags, instances, priority, stop_seconds, max_failures, max_failovers] = [
        first.description,
        first.labels.join(", "),
        first.tags.join(", "),
        first.instance_count.to_string(),
        first.priority.to_string(),
        first.stop_seconds.to_string(),
        limit(first.max_failures_per_engine),
        limit(first.max_failovers),
    ]
    .map(RwSignal::new);
    let failover = RwSignal::new(first.failover);
    // A browser takes `1e2` and `3.0` for whole numbers too.
    let number = |text: RwSignal<String>| text.read().parse::<f64>().ok();
    let (has_instances, has_failover) =
        (move || !engine_type.get().is_set_based(), move || engine_type.get().can_fail_over());
    // What was chosen for a pipeline of another type does not carry over.
    Effect::new(move || {
        if !has_instances() {
            instances.set("1".to_owned());
        }
        if !has_failover() {
            failover.set(Failover::Off);
            [max_failures, max_failovers].iter().for_each(|limit| limit.set(String::new()));
        }
    });
    Effect::new(move || {
        settings.set(JobSettings {
            description: description.get(),
            labels: parse_labels(&labels.read()),
            tags: parse_labels(&tags.read()),
            instance_count: number(instances).map_or(first.instance_count, |count| count as u32),
            priority: number(priority).map_or(first.priority, |priority| priority as i32),
            failover: failover.get(),
            max_failures_per_engine: number(max_failures).map(|limit| limit as u32),
            max_failovers: number(max_failovers).map(|limit| limit as u32),
            stop_seconds: number(stop_seconds).map_or(first.stop_seconds, |seconds| seconds as u32),
        });
    });

    let engines = use_engines();
    let outlook = Memo::new(move |_| engines.with(|engines| placement(engines, &settings.read(), engine_type.get())));
    let choice = move |(value, title, cost): (Failover, &'static str, &'static str)| {
        view! { <Choice group="failover" title chosen=failover value>{cost}</Choice> }
    };
    let error = move |field| submission.field_error(field);
    view! {
        <TextField label="Description" value=description error=error("description") />
        <div class="field">
            <div class="field-columns">
                <TextField label="Engine labels" value=labels placeholder="Any engine" error=error("labels") />
                <TextField label="Tags" value=tags placeholder="finance/daily, urgent" error=error("tags") />
            </div>
            <p class="field-note" role="status">"Separate them with commas. " {outlook}</p>
        </div>
        <div class="field-columns">
            <Show when=has_instances>
                <NumberField
                    label="Instances"
                    value=instances
                    range=(1, MAX_INSTANCES.into())
                    hint="Each on another engine, with an offset of its own."
                    error=error("instance_count")
                />
            </Show>
            <NumberField
                label="Priority"
                value=priority
                range=(i32::MIN.into(), i32::MAX.into())
                hint="The queue serves the higher first."
                error=error("priority")
            />
            <NumberField
                label="Stop deadline"
                value=stop_seconds
                range=(1, MAX_STOP_SECONDS.into())
                hint="Seconds until a stop is forced."
                error=error("stop_seconds")
            />
        </div>
        <Show when=has_failover>
            <fieldset class="field">
                <legend>"Failover, when its engine is lost or its pipeline has used up its retries"</legend>
                <div class="field choices">{FAILOVERS.map(choice)}</div>
            </fieldset>
        </Show>
        <Show when=move || failover.get() != Failover::Off>
            <div class="field-columns">
                <NumberField
                    label="Failures on one engine"
                    value=max_failures
                    range=(1, ANY_COUNT)
                    placeholder="No limit"
                    hint="After this many, an instance is no longer put there."
                    error=error("max_failures_per_engine")
                />
                <NumberField
                    label="Failovers in one run"
                    value=max_failovers
                    range=(0, ANY_COUNT)
                    placeholder="No limit"
                    hint="Past this, the job stops. A lost engine does not count."
                    error=error("max_failovers")
                />
            </div>
        </Show>
    }
    .into_any()
}

/// Which engines have the labels now, and whether those are enough.
fn placement(engines: &[Engine], settings: &JobSettings, engine_type: EngineType) -> String {
    let has_labels = |engine: &&Engine| settings.labels.iter().all(|label| engine.labels().any(|own| own == label));
    let matching: Vec<_> = (engines.iter())
        .filter(|engine| engine.is_online() && !engine.settings.draining && engine.profile.engine_type == engine_type)
        .filter(has_labels)
        .map(|engine| Named { id: engine.id.clone(), name: engine.profile.name.clone() })
        .collect();
    let (found, wanted) = (matching.len(), settings.instance_count as usize);
    let shortage = match found {
        0 if engine_type.is_set_based() => {
            return format!(
                "No {} engine that is online has these labels, so the job would wait for one.",
                engine_type.label()
            );
        }
        0 => return "No engine that is online has these labels, so the job would wait for one.".to_owned(),
        _ if found < wanted => format!(" {} would wait for an engine.", format::plural(wanted - found, "instance")),
        _ if found == wanted && settings.failover != Failover::Off => " None is spare to fail over to.".to_owned(),
        _ => String::new(),
    };
    format!("Engines that match now: {}.{shortage}", names(&matching))
}

/// The terms and values for a `<dl class="definitions">`.
pub fn settings_facts(settings: &JobSettings, engine_type: EngineType) -> AnyView {
    let limit = |limit: Option<u32>| limit.map_or("No limit".into_any(), |limit| limit.to_string().into_any());
    let failover = FAILOVERS.iter().find(|(own, ..)| *own == settings.failover);
    let failover = failover.map(|&(_, title, cost)| view! { {title}<div class="detail">{cost}</div> });
    let mut facts = Vec::new();
    facts.extend((!settings.description.is_empty()).then(|| ("Description", settings.description.clone().into_any())));
    facts.extend([
        ("Engine labels", if settings.labels.is_empty() { "Any engine".into_any() } else { badges(&settings.labels) }),
        ("Tags", badges(&settings.tags)),
    ]);
    facts.push(match engine_type.is_set_based() {
        true => ("Engine type", engine_type.label().into_any()),
        false => ("Instances", settings.instance_count.to_string().into_any()),
    });
    facts.extend([
        ("Priority", settings.priority.to_string().into_any()),
        ("Stop deadline", format::plural(settings.stop_seconds as usize, "second").into_any()),
    ]);
    facts.extend(engine_type.can_fail_over().then(|| ("Failover", failover.into_any())));
    if settings.failover != Failover::Off {
        facts.push(("Failures on one engine", limit(settings.max_failures_per_engine)));
        facts.push(("Failovers in one run", limit(settings.max_failovers)));
    }
    facts.into_iter().map(|(term, value)| view! { <dt>{term}</dt><dd>{value}</dd> }).collect_view().into_any()
}
