//! Choosing an authoring engine, as part of a dialog.

use icondata_lu::LuRefreshCw;
use leptos::prelude::*;
use millrace_model::EngineType;
use millrace_protocol::{Engine, Role, SYSTEM_ENGINE};

use super::fitness::{FitnessLabel, Unfit, use_fitness};
use super::{badges, use_engines};
use crate::kit::{Button, ErrorBanner, unique_id};
use crate::organization::use_settings;
use crate::people::only_for;

pub const SYSTEM_ENGINE_NAME: &str = "System engine";

/// While nothing is `chosen`, it picks the first engine that passes its test, or the system engine if none can.
#[component]
pub fn AuthoringChoice(
    #[prop(into)] engine_type: Signal<EngineType>,
    chosen: RwSignal<Option<String>>,
) -> impl IntoView {
    let (registered, settings, again) = (use_engines(), use_settings(), Trigger::new());
    let engines = Memo::new(move |_| {
        let mut engines = registered.value.get().unwrap_or_default();
        engines.retain(|engine| engine.profile.engine_type == engine_type.get());
        engines
    });
    let has_system = Memo::new(move |_| settings.with(|settings| settings.system_engine) == Some(true));
    let unfit = RwSignal::new(Vec::<String>::new());
    let none_is_fit = Memo::new(move |_| {
        registered.value.read().is_some() && engines.read().iter().all(|engine| unfit.read().contains(&engine.id))
    });
    let falls_back = Memo::new(move |_| has_system.get() && none_is_fit.get() && chosen.read().is_none());
    Effect::new(move |_| falls_back.get().then(|| chosen.set(Some(SYSTEM_ENGINE.to_owned()))));

    let group = StoredValue::new(unique_id("authoring"));
    let option = move |first: Engine| {
        let engine =
            Memo::new(move |_| engines.read().iter().find(|engine| engine.id == first.id).unwrap_or(&first).clone());
        view! { <Registered engine group chosen unfit again /> }
    };
    view! {
        <div class="engine-options" role="radiogroup" aria-label="Authoring engine">
            <For each=move || engines.get() key=|engine| engine.id.clone() children=option />
            <Show when=move || has_system.get()>
                <EngineOption id=SYSTEM_ENGINE.to_owned() name=SYSTEM_ENGINE_NAME.to_owned() group chosen>
                    <span class="engine-facts muted">
                        "Built into the hub. It gives the stages and implicit validation, but no preview, explicit \
                         validation or test run."
                    </span>
                </EngineOption>
            </Show>
        </div>
        <ErrorBanner message=registered.message() on_retry=move || registered.reload() />
        <Show when=move || none_is_fit.get() && !has_system.get()>
            <p class="muted">
                "None of the engines that you may use can be chosen. "
                {only_for(Role::EngineAdministrator, || view! { <a href="/engines">"Add an engine"</a> })}
            </p>
        </Show>
        <Show when=move || !unfit.read().is_empty()>
            <div><Button icon=LuRefreshCw label="Test again" on_click=move || again.notify() /></div>
        </Show>
    }
    .into_any()
}

#[component]
fn Registered(
    engine: Memo<Engine>,
    group: StoredValue<String>,
    chosen: RwSignal<Option<String>>,
    unfit: RwSignal<Vec<String>>,
    again: Trigger,
) -> impl IntoView {
    let (Engine { id, profile, .. }, fitness) = (engine.get_untracked(), use_fitness(engine.into(), again));
    let own_id = id.clone();
    Effect::new(move |_| {
        let outcome = fitness.get()?;
        unfit.write().retain(|id| *id != own_id);
        match outcome {
            Ok(()) if chosen.read_untracked().is_none() => chosen.set(Some(own_id.clone())),
            Ok(()) => {}
            Err(_) => unfit.write().push(own_id.clone()),
        }
        Some(())
    });
    let reason = move || {
        let unfit = fitness.get()?.err()?;
        let address = format!("{}/healthz", engine.read().profile.public_url);
        let link = (unfit == Unfit::UntrustedCertificate).then(
            || view! { " " <a href=address target="_blank" rel="external noopener">"Open the engine's address"</a> },
        );
        Some(view! { <span class="engine-reason">{unfit.explanation(&engine.read())}{link}</span> })
    };
    let disabled = Signal::derive(move || fitness.get() != Some(Ok(())));
    view! {
        <EngineOption id name=profile.name group chosen disabled>
            <span class="engine-facts">
                <FitnessLabel fitness />
                <span class="muted">"v"{move || engine.get().profile.version}</span>
                <span class="muted mono truncate">{move || engine.get().profile.public_url}</span>
                {move || Some(engine.read().labels().cloned().collect::<Vec<_>>()).filter(|labels| !labels.is_empty()).map(|labels| badges(&labels))}
            </span>
            {reason}
        </EngineOption>
    }
    .into_any()
}

#[component]
fn EngineOption(
    id: String,
    name: String,
    group: StoredValue<String>,
    chosen: RwSignal<Option<String>>,
    #[prop(into, optional)] disabled: Signal<bool>,
    children: Children,
) -> impl IntoView {
    let (id, details) = (StoredValue::new(id), unique_id("engine"));
    view! {
        <label class="engine-option">
            <input
                type="radio"
                name=group.get_value()
                aria-label=name.clone()
                aria-describedby=details.clone()
                disabled=disabled
                prop:checked=move || chosen.read().as_ref() == Some(&*id.read_value())
                on:change=move |_| chosen.set(Some(id.get_value()))
            />
            <strong class="truncate">{name.clone()}</strong>
            <span id=details.clone() class="engine-details">{children()}</span>
        </label>
    }
    .into_any()
}
