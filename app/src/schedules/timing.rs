//! The fields that say when a schedule fires, with what the hub makes of them as they are typed.

use leptos::prelude::*;
use millrace_protocol::{CronDialect, Firing, Timing};

use super::{choice, zone_field, zone_of};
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
    is_new: bool,
}

impl Form {
    fn new(stored: Option<Timing>, dialect: Signal<CronDialect>) -> Self {
        let is_new = stored.is_none();
        let time_zone = zone_of(stored.as_ref().map(|timing| timing.time_zone.clone()));
        let (cron, from, until) = stored.map_or((DAILY.to_owned(), None, None), |it| (it.cron, it.from, it.until));
        let [cron, from, until] = [cron, from.unwrap_or_default(), until.unwrap_or_default()].map(RwSignal::new);
        Self { cron, dialect, time_zone, from, until, is_new }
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
        let firings = move || forecast.value.get().into_iter().flat_map(|all| all.firings).map(firing).collect_view();
        view! {
            <div class="stack">
                <div class="field-columns">
                    {dialect_field}
                    {zone_field(self.time_zone, self.is_new, fault("timing.time_zone").into())}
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
