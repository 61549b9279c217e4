//! Offering, along with a stop, to pause the schedules that would undo it.

use leptos::prelude::*;
use millrace_protocol::Named;

use crate::api::{self, Remote};
use crate::kit::*;

/// Each job takes a request.
const MOST_JOBS: usize = 200;

#[derive(Clone, Copy)]
pub struct Pauses {
    /// None if there are too many jobs to look.
    schedules: Remote<Option<Vec<Named>>>,
    chosen: RwSignal<Vec<Named>>,
    toasts: Toasts,
}

impl Pauses {
    /// `jobs` gives the ids of those that are to be stopped.
    pub fn new(jobs: Signal<Vec<String>>) -> Self {
        Self {
            schedules: Remote::new(move || starting(jobs.get())),
            chosen: RwSignal::default(),
            toasts: Toasts::expect(),
        }
    }

    /// What follows "Stop" on the button.
    pub fn suffix(self) -> &'static str {
        if self.chosen.read().is_empty() { "" } else { " and pause" }
    }

    /// Await it before the stop, so that none fires in between. One that cannot be paused holds nothing up.
    pub fn pause(self) -> impl Future<Output = ()> {
        let chosen = self.chosen.get_untracked();
        async move {
            let mut paused = Vec::new();
            for schedule in chosen {
                match api::schedules::pause(&schedule.id).await {
                    Ok(_) => paused.push(schedule),
                    Err(error) => {
                        self.toasts.error(format!("The schedule “{}” was not paused. {error}", schedule.name))
                    }
                }
            }
            if !paused.is_empty() {
                self.toasts.success(format!("Paused: {}.", crate::jobs::names(&paused)));
            }
        }
    }

    pub fn view(self) -> AnyView {
        let Self { schedules, chosen, .. } = self;
        let offer = move |schedule: Named| {
            let text = format!("Pause “{}”", schedule.name);
            let tick = move |event| {
                chosen.write().retain(|other| *other != schedule);
                chosen.write().extend(event_target_checked(&event).then(|| schedule.clone()));
            };
            view! { <label class="tick"><input type="checkbox" on:change=tick /><span class="truncate">{text}</span></label> }
        };
        let offers = move || {
            let (text, all) = match schedules.value.get()? {
                Some(all) if all.is_empty() => return None,
                Some(all) => ("A schedule will undo this stop, unless you pause it.", all),
                None => ("Schedules may start some of these again. Pause those on the Schedules page.", Vec::new()),
            };
            Some(view! {
                <Banner tone=Tone::Warning><p>{text}</p></Banner>
                <div class="field" role="group" aria-label="Schedules">{all.into_iter().map(offer).collect_view()}</div>
            })
        };
        let unknown =
            Signal::derive(move || Some(format!("The schedules could not be read. {}", schedules.error.get()?)));
        view! { {offers}<ErrorBanner message=unknown on_retry=move || schedules.reload() /> }.into_any()
    }
}

async fn starting(jobs: Vec<String>) -> api::Result<Option<Vec<Named>>> {
    if jobs.len() > MOST_JOBS {
        return Ok(None);
    }
    let mut all = Vec::new();
    for job in jobs {
        for schedule in api::schedules::running_for_job(&job).await? {
            if !all.contains(&schedule) {
                all.push(schedule);
            }
        }
    }
    Ok(Some(all))
}
