//! QuickJS, on a thread of its own. A script has no way out but the functions of `host`, which only the worker holds.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use millrace_stage::SettingError;
use rquickjs::context::EvalOptions;
use rquickjs::{CatchResultExt, CaughtError, Ctx, Function, Object, Runtime, Value};

use crate::program::{DESTROY, INIT, MAIN, Program};
use crate::worker::{Cause, Ends, Failure, Report, Runner, unstartable};

const WORKER: &str = concat!(
    "(function (host) {\n'use strict';\n",
    include_str!("wire.js"),
    include_str!("nashorn.js"),
    include_str!("sdc.js"),
    include_str!("worker.js"),
    "})",
);

/// The thread has twice as much, so that deep recursion is a script's error and not the engine's end.
const STACK_BYTES: usize = 8 * 1024 * 1024;
const NAP: Duration = Duration::from_millis(20);

pub struct Thread {
    is_ended: Arc<AtomicBool>,
}

#[derive(Clone)]
struct Host {
    context: millrace_stage::Context,
    is_ended: Arc<AtomicBool>,
}

pub fn start(program: &Program, ends: Ends) -> Result<Thread, SettingError> {
    let host = Host { context: program.context.clone(), is_ended: Arc::default() };
    let (is_ended, memory) = (host.is_ended.clone(), (program.provisions.memory_limit_mb as usize) << 20);
    let thread = std::thread::Builder::new().name("javascript".to_owned()).stack_size(2 * STACK_BYTES);
    let work = move || {
        let inbox = ends.inbox.clone();
        if let Err(error) = host.run(memory, ends) {
            inbox.pass(Report::Broken(format!("QuickJS failed: {error}.")));
        }
    };
    thread.spawn(work).map_err(unstartable)?;
    Ok(Thread { is_ended })
}

impl Host {
    fn run(&self, memory: usize, ends: Ends) -> rquickjs::Result<()> {
        let (runtime, host, inbox) = (Runtime::new()?, self.clone(), ends.inbox.clone());
        runtime.set_memory_limit(memory);
        runtime.set_max_stack_size(STACK_BYTES);
        runtime.set_interrupt_handler(Some(Box::new(move || host.is_ended())));
        rquickjs::Context::full(&runtime)?.with(|ctx| {
            let worker: Function = evaluate(ctx.clone(), WORKER.to_owned(), "worker".to_owned())?.get()?;
            let functions = self.functions(&ctx, ends)?;
            // Only an interruption, or a want of memory in the worker itself, gets this far.
            if let Err(error) = worker.call::<_, ()>((functions,)).catch(&ctx) {
                let (text, stack) = match error {
                    CaughtError::Exception(it) => (it.message().unwrap_or_default(), it.stack().unwrap_or_default()),
                    _ => (String::new(), String::new()),
                };
                let cause = if text.is_empty() || text == "out of memory" { Cause::Memory } else { Cause::Script };
                inbox.pass(Report::Failed(Failure { cause, place: place_in(&stack), kind: "Error".to_owned(), text }));
            }
            Ok(())
        })
    }

    fn functions<'js>(&self, ctx: &Ctx<'js>, Ends { orders, inbox }: Ends) -> rquickjs::Result<Object<'js>> {
        let functions = Object::new(ctx.clone())?;
        let (stop, sleeper, reader) = (self.context.stop.clone(), self.clone(), self.clone());
        functions.set("receive", Function::new(ctx.clone(), move || orders.recv().ok())?)?;
        functions.set("send", Function::new(ctx.clone(), move |line: String| inbox.deliver(line.as_bytes()))?)?;
        functions.set("isStopped", Function::new(ctx.clone(), move || stop.is_cancelled())?)?;
        functions.set("sleep", Function::new(ctx.clone(), move |millis: f64| sleeper.sleep(millis))?)?;
        functions.set("upload", Function::new(ctx.clone(), move |name: String| reader.upload(&name))?)?;
        functions.set("evaluate", Function::new(ctx.clone(), evaluate)?)?;
        functions.set("settle", Function::new(ctx.clone(), |ctx: Ctx<'_>| ctx.drain_jobs().is_ok())?)?;
        let place = |stack: String| serde_json::json!(place_in(&stack)).to_string();
        functions.set("placeIn", Function::new(ctx.clone(), place)?)?;
        Ok(functions)
    }

    fn is_ended(&self) -> bool {
        self.is_ended.load(Ordering::Relaxed)
    }

    fn sleep(&self, millis: f64) {
        let (started, time) = (Instant::now(), Duration::from_millis(millis as u64));
        while started.elapsed() < time && !self.is_ended() && !self.context.stop.is_cancelled() {
            std::thread::sleep(time.saturating_sub(started.elapsed()).min(NAP));
        }
    }

    /// The text of an uploaded file. A path names none.
    fn upload(&self, name: &str) -> Option<String> {
        let name = Path::new(name).file_name().filter(|file| *file == name)?;
        std::fs::read_to_string(self.context.external_dir.as_ref()?.join(name)).ok()
    }
}

/// Runs global code. A stack trace calls it `name`.
fn evaluate<'js>(ctx: Ctx<'js>, source: String, name: String) -> rquickjs::Result<Value<'js>> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(name));
    ctx.eval_with_options(source, options)
}

/// The innermost line of the user's own scripts in a trace, whose frames read `at f (script:3:9)` or `at script:3:9`.
fn place_in(stack: &str) -> Option<(String, u32)> {
    stack.lines().find_map(|frame| {
        let mut parts = frame.rsplit([' ', '(']).next()?.trim_end_matches(')').split(':');
        let field = parts.next().filter(|name| [INIT, MAIN, DESTROY].contains(name))?;
        Some((field.to_owned(), parts.next()?.parse().ok()?))
    })
}

impl Runner for Thread {
    fn interrupt(&self) {
        self.is_ended.store(true, Ordering::Relaxed);
    }

    fn post_mortem(&mut self) -> (String, String) {
        ("QuickJS ended.".to_owned(), String::new())
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.interrupt();
    }
}
