//! JavaScript where Node is missing: the language, `console` and timers.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Function, Module, Object, Persistent, Runtime, Value};

const FILE: &str = "main.js";
const STACK_BYTES: usize = 6 << 20;

/// Rejected promises that nothing has handled yet, with their reasons.
type Unhandled = Rc<RefCell<Vec<(Persistent<Value<'static>>, Persistent<Value<'static>>)>>>;

/// On a thread of its own, because the main one has as little as 1 MiB of stack on Windows.
pub fn run(source: &str) -> Result<(), String> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES + (2 << 20));
        let running =
            thread.spawn_scoped(scope, || run_here(source)).map_err(|error| error.to_string())?;
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn run_here(source: &str) -> Result<(), String> {
    let runtime = Runtime::new().map_err(|error| error.to_string())?;
    runtime.set_max_stack_size(STACK_BYTES);
    let unhandled = Unhandled::default();
    let tracked = unhandled.clone();
    runtime.set_host_promise_rejection_tracker(Some(Box::new(
        move |ctx, promise, reason, is_handled| {
            let promise = Persistent::save(&ctx, promise);
            if is_handled {
                tracked.borrow_mut().retain(|(rejected, _)| *rejected != promise);
            } else {
                tracked.borrow_mut().push((promise, Persistent::save(&ctx, reason)));
            }
        },
    )));
    let context = Context::full(&runtime).map_err(|error| error.to_string())?;
    let ran = context.with(|ctx| {
        let host = host(&ctx).map_err(|error| error.to_string())?;
        evaluate(&ctx, source).and_then(|()| run_tasks(&ctx, &host, &unhandled)).map_err(|error| {
            let described = host
                .get::<_, Function>("describe")
                .and_then(|describe| describe.call((ctx.catch(),)));
            described.ok().filter(|_| error.is_exception()).unwrap_or_else(|| error.to_string())
        })
    });
    // The process is about to end, and QuickJS aborts if it is freed with values outstanding.
    std::mem::forget((context, runtime, unhandled));
    ran
}

fn host<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
    let print = Function::new(ctx.clone(), |text: String| println!("{text}"))?;
    let warn = Function::new(ctx.clone(), |text: String| eprintln!("{text}"))?;
    let sleep = Function::new(ctx.clone(), |ms: f64| {
        std::thread::sleep(Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default());
    })?;
    ctx.eval::<Function, _>(include_str!("host.js"))?.call((print, warn, sleep))
}

/// As a script, or as a module if only that parses, which is how Node decides.
fn evaluate(ctx: &Ctx, source: &str) -> rquickjs::Result<()> {
    let as_function = ctx.globals().get::<_, Function>("Function")?.call::<_, Value>((source,));
    if as_function.is_err() && !source.starts_with("#!") {
        ctx.catch();
        return Module::evaluate(ctx.clone(), FILE, source).map(drop);
    }
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(FILE.into()));
    ctx.eval_with_options::<Value, _>(source, options).map(drop)
}

fn run_tasks<'js>(
    ctx: &Ctx<'js>,
    host: &Object<'js>,
    unhandled: &Unhandled,
) -> rquickjs::Result<()> {
    let run_next_timer: Function = host.get("runNextTimer")?;
    loop {
        ctx.drain_jobs().map_err(|_| rquickjs::Error::Exception)?;
        let first = unhandled.borrow().first().cloned();
        if let Some((_, reason)) = first {
            return Err(ctx.throw(reason.restore(ctx)?));
        }
        if !run_next_timer.call::<_, bool>(())? {
            return Ok(());
        }
    }
}
