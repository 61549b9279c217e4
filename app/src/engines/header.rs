//! The top of an engine's page: what it is, why it takes no jobs, and what can be done with it.

use icondata_lu::{LuChevronRight, LuCirclePause, LuCirclePlay, LuEllipsis, LuPencil, LuScale, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Engine, Role, Standing};

use super::fitness::{FitnessLabel, use_fitness};
use super::settings::SettingsDialog;
use super::state;
use super::tasks::{Task, Tasks};
use crate::api;
use crate::kit::*;
use crate::people::{Sharer, only_for};

pub fn header(engine: Memo<Engine>, tasks: Tasks) -> AnyView {
    let (profile, editing) = (Memo::new(move |_| engine.read().profile.clone()), RwSignal::new(false));
    Effect::new(move || set_title(&profile.read().name));
    Effect::new(move |_| {
        (!editing.get() && !tasks.is_open()).then(|| api::engine::reload_for(&profile.read().public_url))
    });
    let fitness = use_fitness(engine.into(), Trigger::new());
    let unfit = move || Some(fitness.get()?.err()?.explanation(&engine.read()));
    let ask = move |task| move || tasks.ask(task, engine);
    let drain = move || if engine.read().settings.draining { Task::Undrain } else { Task::Drain };
    let is_draining = Memo::new(move |_| engine.read().settings.draining);
    let face = move || {
        let (icon, label) = if is_draining.get() { (LuCirclePlay, "Undrain") } else { (LuCirclePause, "Drain") };
        view! { <Icon icon />{label} }
    };
    let is_idle = Signal::derive(move || engine.with(|engine| !engine.is_online() || engine.active_jobs == 0));
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href="/engines">"Engines"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{move || profile.get().name}</h1>
                    <span role="status" aria-label="Engine status">{state::pills(engine)}</span>
                </div>
                <p class="facts">
                    <span>{move || profile.read().engine_type.label()}</span>
                    <span>"Version " {move || profile.get().version}</span>
                    <span>{state::age(engine)}</span>
                    <span class="mono">{move || profile.get().public_url}</span>
                    <span title=unfit><FitnessLabel fitness /></span>
                </p>
            </div>
            {only_for(Role::EngineAdministrator, move || view! {
                <div class="row">
                    <Button icon=LuPencil label="Labels and limits" on_click=move || editing.set(true) />
                    <button type="button" class="btn" on:click=move |_| tasks.ask(drain(), engine)>{face}</button>
                    <Menu label="More actions" class="btn icon-only" trigger=|| view! { <Icon icon=LuEllipsis /> }>
                        <MenuItem icon=LuScale disabled=is_idle on_click=ask(Task::Balance)>"Balance"</MenuItem>
                        {Sharer::menu_item(move || engine.with(|it| (it.id.clone(), it.profile.name.clone())))}
                        <MenuItem icon=LuTrash2 danger=true on_click=ask(Task::Remove)>"Remove"</MenuItem>
                    </Menu>
                </div>
            })}
        </header>
        <Show when=move || editing.get()><SettingsDialog engine on_close=move || editing.set(false) /></Show>
    }
    .into_any()
}

/// Why it takes no jobs, if it does not.
pub fn notices(engine: Memo<Engine>) -> AnyView {
    let notice = Memo::new(move |_| notice(&engine.read()));
    (move || notice.get().map(|(tone, text)| view! { <Banner tone><p>{text}</p></Banner> })).into_any()
}

fn notice(engine: &Engine) -> Option<(Tone, String)> {
    Some(match (engine.standing(), engine.active_jobs) {
        (Standing::Available, _) => return None,
        (Standing::Offline, _) => (
            Tone::Danger,
            "The hub does not hear from this engine. Start it, or remove it if it is gone for good.".to_owned(),
        ),
        (Standing::Draining, 0) => (Tone::Success, "Drained. It holds no jobs, and can be shut down.".to_owned()),
        (Standing::Draining, left) => {
            let left = format::plural(left as usize, "job");
            (Tone::Accent, format!("Draining, with {left} left. Under Pipelines, each that cannot move says why."))
        }
        (Standing::Full, _) => {
            (Tone::Warning, format!("It is at its limit of {}, and takes no further job.", engine.limit_reached()?))
        }
    })
}
