//! The fields that say when a schedule fires, with what the hub makes of them as they are typed.

use js_sys::{Array, Intl, Object, Reflect};
use leptos::prelude::*;
use millrace_protocol::{CronDialect, Firing, Timing};

use super::form::choice;
use crate::api::{self, Remote};
use crate::kit::*;

const DIALECTS: [(CronDialect, &str); 2] =
    [(CronDialect::Standard, "Standard cron"), (CronDialect::ControlHub, "Control Hub (Quartz)")];
/// Each means the same in both dialects.
const EXAMPLES: [(&str, &str); 5] = [
    ("Every 15 min", "*/15 * * * *"),
    ("Hourly", "0 * * * *"),
    ("Daily", DAILY),
    ("Weekdays", "0 6 * * MON-FRI"),
    ("Monthly", "0 6 1 * *"),
];
const DAILY: &str = "0 6 * * *";
const UTC: &str = "UTC";

/// The fields and their forecast, and what they hold.
pub fn timing_fields(stored: Option<Timing>) -> (Signal<Timing>, AnyView) {
    let first = stored.as_ref().map_or(CronDialect::Standard, |timing| timing.dialect);
    let (dialect, dialect_field) = choice("Dialect", &DIALECTS, first);
    let form = Form::new(stored, dialect);
    (Signal::derive(move || form.get()), form.view(dialect_field))
}

#[derive(Clone, Copy)]
struct Form {
    cron: RwSignal<String>,
    dialect: Signal<CronDialect>,
    time_zone: RwSignal<String>,
    from: RwSignal<String>,
    until: RwSignal<String>,
    zones: Remote<Vec<String>>,
}

impl Form {
    fn new(stored: Option<Timing>, dialect: Signal<CronDialect>) -> Self {
        let is_new = stored.is_none();
        let Timing { cron, time_zone, from, until, .. } = stored.unwrap_or_else(|| {
            let time_zone = browser_zone().unwrap_or_else(|| UTC.to_owned());
            Timing { cron: DAILY.to_owned(), dialect: CronDialect::Standard, time_zone, from: None, until: None }
        });
        let (zones, first_zone) = (Remote::new(api::schedules::time_zones), time_zone.clone());
        let [cron, time_zone, from, until] =
            [cron, time_zone, from.unwrap_or_default(), until.unwrap_or_default()].map(RwSignal::new);
        // A browser may have an old name for its zone, which the hub does not know.
        Effect::new(move || {
            let is_unknown = zones.with(|all| !all.contains(&first_zone)) == Some(true);
            if is_new && is_unknown && time_zone.get_untracked() == first_zone {
                time_zone.set(UTC.to_owned());
            }
        });
        Self { cron, dialect, time_zone, from, until, zones }
    }

    fn get(self) -> Timing {
        let [from, until] = [self.from, self.until].map(|time| Some(time.get()).filter(|time| !time.is_empty()));
        Timing { cron: self.cron.get(), dialect: self.dialect.get(), time_zone: self.time_zone.get(), from, until }
    }

    fn view(self, dialect_field: AnyView) -> AnyView {
        let forecast = Remote::new(move || api::schedules::forecast(&self.get()));
        forecast.poll_while(move || {
            forecast.with(|forecast| Some(forecast.firings.first()?.at < now_ms())) == Some(Some(true))
        });
        let fault = move |field: &'static str| {
            let problem = move || forecast.with(|forecast| forecast.problem.clone())?;
            Signal::derive(move || {
                problem().filter(|problem| problem.field.as_deref() == Some(field)).map(|problem| problem.message)
            })
        };
        let example = move |(label, cron): (&'static str, &'static str)| {
            view! { <button type="button" class="chip" on:click=move |_| self.cron.set(cron.to_owned())>{label}</button> }
        };
        let legend = move || match self.dialect.get() {
            CronDialect::Standard => "Minute, hour, day of month, month, day of week (1 is Monday).",
            CronDialect::ControlHub => "Minute, hour, day of month, month, day of week (1 is Sunday), [year].",
        };
        let zones = move || {
            self.zones.value.get().into_iter().flatten().map(|zone| view! { <option value=zone /> }).collect_view()
        };
        let firings = move || forecast.value.get().into_iter().flat_map(|all| all.firings).map(firing).collect_view();
        view! {
            <div class="stack">
                <div class="field-columns">
                    {dialect_field}
                    <TextField label="Time zone" value=self.time_zone list="time-zones" required=true error=fault("timing.time_zone") />
                    <datalist id="time-zones">{zones}</datalist>
                </div>
                <div class="field cron-field">
                    <TextField label="Cron expression" value=self.cron required=true error=fault("timing.cron") />
                    <p class="field-note">{legend}</p>
                    <div class="badges" role="group" aria-label="Examples">{EXAMPLES.map(example)}</div>
                </div>
                <div class="field-columns">
                    <TextField label="Not before" kind="datetime-local" value=self.from error=fault("timing.from") />
                    <TextField label="Not after" kind="datetime-local" value=self.until error=fault("timing.until") />
                </div>
                <p class="detail">
                    "Both are in its time zone. When the clocks change, a skipped time fires as they jump and a repeated one fires once. "
                    "A schedule for every hour keeps its pace."
                </p>
            </div>
            <section class="forecast" aria-label="Forecast">
                <h3>"Next firings"</h3>
                <p role="status">{move || forecast.with(|forecast| forecast.reading.clone())}</p>
                <ol aria-label="Next firings">{firings}</ol>
                <ErrorBanner message=forecast.message() on_retry=move || forecast.reload() />
            </section>
        }
        .into_any()
    }
}

fn firing(Firing { at, local, note }: Firing) -> AnyView {
    view! {
        <li>
            <span>{local}</span>
            <span class="detail"><Countdown ms=at /></span>
            {note.map(|note| view! { <em>{note}</em> })}
        </li>
    }
    .into_any()
}

fn browser_zone() -> Option<String> {
    let options = Intl::DateTimeFormat::new(&Array::new(), &Object::new()).resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}
