//! Starting and stopping a test run from the toolbar, or from the palette.

use icondata_lu::{
    LuActivity, LuBellRing, LuCamera, LuChevronDown, LuFlaskConical, LuHistory, LuPlay, LuRotateCcw,
    LuSlidersHorizontal, LuSquare,
};
use leptos::html;
use leptos::prelude::*;
use millrace_model::Parameters;
use millrace_protocol::JobStatus;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{Tab, TestRun};
use crate::api::Submission;
use crate::designer::commands::{Command, Commands};
use crate::jobs::ParameterFields;
use crate::kit::*;
use crate::local::{hub_or_engine, is_local};

#[derive(Clone, Copy, PartialEq)]
enum Face {
    /// A published version has none, and its toolbar needs the room.
    Absent,
    Menu,
    Hindered(&'static str),
    Stop,
}

#[component]
pub fn TestRunControl() -> impl IntoView {
    let (run, toasts, request, asking) =
        (TestRun::expect(), Toasts::expect(), Submission::default(), RwSignal::new(false));
    Effect::new(move |_| request.error.get().map(|error| toasts.error(error)));
    let start = move |reset_origin| move || run.start(request, reset_origin, Parameters::new(), || ());
    let (ask, stop) = (move || asking.set(true), move || run.stop(request));
    let cannot_start = Signal::derive(move || run.obstacle());
    let cannot_ask = Signal::derive(move || {
        run.obstacle().or(run.editor.logic.read().parameters.is_empty().then_some("This pipeline has no parameters"))
    });
    let cannot_stop = Signal::derive(move || match run.status.get() {
        Some(JobStatus::Activating | JobStatus::Active) => None,
        Some(JobStatus::Deactivating) => Some(hub_or_engine("The test run is stopping", "It is stopping")),
        Some(JobStatus::Inactive | JobStatus::InactiveError) | None => {
            Some(hub_or_engine("No test run is going", "It is not running"))
        }
    });
    let (label, stop_label, icon) =
        if is_local() { ("Start", "Stop", LuPlay) } else { ("Test Run", "Stop Test Run", LuFlaskConical) };
    let commands = Commands::expect();
    commands.add(
        Command::new(hub_or_engine("Test Run: Start Pipeline", "Start Pipeline"), LuPlay, start(false))
            .unless(cannot_start),
    );
    commands.add(
        Command::new(
            hub_or_engine("Test Run: Reset Origin and Start", "Reset Origin and Start"),
            LuRotateCcw,
            start(true),
        )
        .unless(cannot_start),
    );
    commands.add(
        Command::new(
            hub_or_engine("Test Run: Start with Parameters", "Start with Parameters"),
            LuSlidersHorizontal,
            ask,
        )
        .unless(cannot_ask),
    );
    commands.add(Command::new(stop_label, LuSquare, stop).unless(cannot_stop));
    add_monitor_commands(run, commands);

    let face = Memo::new(move |_| match run.obstacle() {
        _ if run.is_going() => Face::Stop,
        _ if run.editor.read_only.get() => Face::Absent,
        Some(obstacle) => Face::Hindered(obstacle),
        None => Face::Menu,
    });
    let trigger = move || view! { <Icon icon />{label}<Icon icon=LuChevronDown /> };
    let slot = NodeRef::<html::Div>::new();
    let control = move || {
        keep_focus_in(slot);
        match face.get() {
            Face::Absent => ().into_any(),
            Face::Menu => view! {
                <Menu label class=hub_or_engine("btn", "btn primary") trigger>
                    <MenuItem icon=LuPlay on_click=start(false)>"Start Pipeline"</MenuItem>
                    <MenuItem icon=LuRotateCcw on_click=start(true)>"Reset Origin and Start"</MenuItem>
                    <MenuItem
                        icon=LuSlidersHorizontal
                        disabled=Signal::derive(move || cannot_ask.read().is_some())
                        on_click=ask
                    >
                        "Start with Parameters"
                    </MenuItem>
                </Menu>
            }
            .into_any(),
            // It can take the focus and be pressed, so that the reason reaches those without a pointer too.
            Face::Hindered(obstacle) => view! {
                <button type="button" class="btn" aria-disabled="true" title=obstacle on:click=move |_| toasts.error(obstacle)>
                    {trigger()}
                </button>
            }
            .into_any(),
            Face::Stop => view! {
                <button
                    type="button"
                    class="btn start-stop danger"
                    aria-disabled=move || cannot_stop.read().is_some().to_string()
                    title=cannot_stop
                    on:click=move |_| stop()
                >
                    <Icon icon=LuSquare />
                    {stop_label}
                </button>
            }
            .into_any(),
        }
    };
    view! {
        <Show when=move || { run.rules.raised.get() > 0 }>
            <button type="button" class="btn ghost alert-bell" title="Show the alerts" on:click=move |_| run.show(Tab::Alerts)>
                <Icon icon=LuBellRing />
                <span class="sr-only">"Alerts: "</span>
                {run.rules.mark()}
            </button>
        </Show>
        <div node_ref=slot class="test-run-control">{control}</div>
        <Show when=move || asking.get()><ParametersDialog on_close=move || asking.set(false) /></Show>
    }
    .into_any()
}

fn add_monitor_commands(run: TestRun, commands: Commands) {
    let never_ran = Signal::derive(move || {
        (!run.exists()).then_some(hub_or_engine("This pipeline has had no test run", "This pipeline has never run"))
    });
    let views = [
        (hub_or_engine("Test Run: Statistics", "Statistics"), LuActivity, Tab::Statistics),
        (hub_or_engine("Test Run: Alerts", "Alerts"), LuBellRing, Tab::Alerts),
        (hub_or_engine("Test Run: Snapshots", "Snapshots"), LuCamera, Tab::Snapshots),
        (hub_or_engine("Test Run History", "Run History"), LuHistory, Tab::History),
    ];
    for (name, icon, tab) in views.into_iter().filter(|(.., tab)| run.has(*tab)) {
        commands.add(Command::new(name, icon, move || run.show(tab)).unless(never_ran));
    }
    if !run.has(Tab::Snapshots) {
        return;
    }
    let capture = move || {
        run.show(Tab::Snapshots);
        run.capturing.set(true);
    };
    let idle = Signal::derive(move || {
        (!run.is_running()).then_some(hub_or_engine("No test run is going", "It is not running"))
    });
    commands.add(Command::new("Capture Snapshot", LuCamera, capture).unless(idle));
}

/// Hands the focus on to the button that is about to replace the one that has it.
fn keep_focus_in(slot: NodeRef<html::Div>) {
    let Some(slot) = slot.get_untracked().filter(|slot| slot.matches(":focus-within") == Ok(true)) else { return };
    request_animation_frame(move || {
        let button = slot.query_selector("button").ok().flatten();
        drop(button.and_then(|button| button.dyn_into::<HtmlElement>().ok()).map(|button| button.focus()));
    });
}

/// Offers the values of the last test run again.
#[component]
fn ParametersDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (run, submission, reset_origin) = (TestRun::expect(), Submission::default(), RwSignal::new(false));
    let overrides = RwSignal::new(run.job.get_untracked().map(|job| job.parameters).unwrap_or_default());
    let start = move || run.start(submission, reset_origin.get(), overrides.get(), move || on_close.run(()));
    view! {
        <Dialog
            title="Start with Parameters"
            description=hub_or_engine("These values are for this test run. The draft keeps its own.", "These values are for this run. The file keeps its own.")
            on_close
            on_submit=start
        >
            <ParameterFields defaults=run.editor.logic.read_untracked().parameters.clone() overrides />
            <label class="row"><input type="checkbox" bind:checked=reset_origin />"Reset the origin first"</label>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Start"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
