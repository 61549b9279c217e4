//! How an engine stands and how much it has to do, alike in the list and on its page.

use leptos::prelude::*;
use millrace_protocol::{ChartUnit, Engine, Presence, Standing};

use crate::charts::level;
use crate::kit::{Age, StatusPill, Tone, format};

/// Whether the hub hears from it, and why else it takes no jobs.
pub fn pills(engine: Memo<Engine>) -> AnyView {
    let state =
        Memo::new(move |_| engine.with(|engine| (engine.presence, engine.settings.draining, engine.standing())));
    let pills = move || {
        let (presence, is_draining, standing) = state.get();
        let presence = match presence {
            Presence::Online => (Tone::Success, "Online"),
            Presence::Away => (Tone::Warning, "Out of touch"),
            Presence::Lost => (Tone::Danger, "Offline"),
        };
        let hindrance = is_draining.then_some((Tone::Accent, "Draining"));
        let hindrance = hindrance.or((standing == Standing::Full).then_some((Tone::Warning, "Full")));
        [presence]
            .into_iter()
            .chain(hindrance)
            .map(|(tone, label)| view! { <StatusPill tone>{label}</StatusPill> })
            .collect_view()
    };
    view! { <span class="engine-pills">{pills}</span> }.into_any()
}

/// For how long it has been up, or unheard of.
pub fn age(engine: Memo<Engine>) -> AnyView {
    let since = Memo::new(move |_| {
        engine.with(|engine| match engine.is_online() {
            true => engine.vitals.map(|vitals| ("Up for ", vitals.started_at, "")),
            false => Some(("Last seen ", engine.last_seen_at, " ago")),
        })
    });
    (move || since.get().map(|(before, ms, after)| view! { {before} <Age ms /> {after} })).into_any()
}

#[derive(Clone, Copy)]
pub enum Gauge {
    Cpu,
    Memory,
    Jobs,
}

#[derive(Default, PartialEq, Clone)]
struct Reading {
    text: String,
    /// How far the bar is filled, and where its limit is marked, in percent.
    bar: Option<(f32, Option<u32>)>,
    is_at_limit: bool,
}

impl Gauge {
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Memory, Self::Jobs];

    pub fn view(self, engine: Memo<Engine>) -> AnyView {
        let reading = Memo::new(move |_| {
            self.read(&engine.read()).unwrap_or(Reading { text: "—".to_owned(), ..Reading::default() })
        });
        let gauge = move || {
            let Reading { text, bar, is_at_limit } = reading.get();
            let bar = bar.map(|(filled, limit)| {
                let limit = limit.map(|percent| view! { <b style=format!("left: {percent}%")></b> });
                view! { <i style=format!("--share: {}%", filled.round() as u32)>{limit}</i> }
            });
            view! { <div class="gauge" class:at-limit=is_at_limit>{text}{bar}</div> }
        };
        gauge.into_any()
    }

    /// What the reading is to be held against.
    pub fn scale(self, engine: &Engine) -> String {
        let (vitals, settings) = (engine.vitals, &engine.settings);
        let (whole, limit) = match self {
            Self::Cpu => (vitals.map(|it| format::plural(it.cores as usize, "core")), settings.max_cpu_percent),
            Self::Memory => {
                (vitals.map(|it| level(ChartUnit::Bytes, it.memory_limit_bytes as f64)), settings.max_memory_percent)
            }
            Self::Jobs => return settings.max_jobs.map_or("No limit.".to_owned(), |limit| format!("Limit: {limit}.")),
        };
        let whole = whole.map(|whole| format!("Of {whole}. ")).unwrap_or_default();
        limit.map_or(format!("{whole}No limit."), |limit| format!("{whole}Limit: {limit}%."))
    }

    fn read(self, engine: &Engine) -> Option<Reading> {
        // The last figures of an engine that has gone would pass for its present ones.
        let (vitals, settings) = (engine.vitals.filter(|_| engine.is_online()), &engine.settings);
        Some(match self {
            Self::Cpu => Reading {
                text: level(ChartUnit::Percent, vitals?.cpu_percent.into()),
                bar: Some((vitals?.cpu_percent, settings.max_cpu_percent)),
                is_at_limit: !engine.has_cpu(),
            },
            Self::Memory => Reading {
                text: level(ChartUnit::Bytes, vitals?.memory_bytes as f64),
                bar: Some((vitals?.memory_percent(), settings.max_memory_percent)),
                is_at_limit: !engine.has_memory(),
            },
            Self::Jobs => Reading {
                text: settings
                    .max_jobs
                    .map_or(engine.active_jobs.to_string(), |limit| format!("{} of {limit}", engine.active_jobs)),
                bar: settings.max_jobs.map(|limit| (100.0 * engine.active_jobs as f32 / limit as f32, None)),
                is_at_limit: !engine.has_room(),
            },
        })
    }
}
