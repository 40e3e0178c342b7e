//! launch.c in Rust: tunes a kernel, then launches the winner on this program's own OpenCL queue.

mod ffi;

use ffi::*;
use std::error::Error;
use std::ffi::{CStr, CString};
use std::mem::size_of;
use std::ptr::{null, null_mut};

const COUNT: usize = 65536;
type Outcome<T> = Result<T, Box<dyn Error>>;

/// A handle, and the function that destroys it.
struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Drop for Owned {
    fn drop(&mut self) {
        unsafe { self.1(self.0) }
    }
}

unsafe fn text(borrowed: Text) -> String {
    CStr::from_ptr(borrowed).to_string_lossy().into_owned()
}

/// `function` gets the place for an error.
fn call(function: impl FnOnce(Out) -> i32) -> Outcome<()> {
    let mut error = Owned(null_mut(), kf_error_destroy);
    match function(&mut error.0) {
        0 => Ok(()),
        _ => Err(unsafe { text(kf_error_message(error.0)) }.into()),
    }
}

/// `function` gets the places for a handle and an error.
fn create(destroy: unsafe extern "C" fn(Handle), function: impl FnOnce(Out, Out) -> i32) -> Outcome<Owned> {
    let mut made = Owned(null_mut(), destroy);
    call(|error| function(&mut made.0, error))?;
    Ok(made)
}

unsafe fn launch(kernel: Handle) -> Outcome<()> {
    let (mut platform, mut device) = (null_mut(), null_mut());
    if clGetPlatformIDs(1, &mut platform, null_mut()) != 0
        || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()) != 0
    {
        return Err("there is no OpenCL device".into());
    }
    let opencl = clCreateContext(null_mut(), 1, &device, null_mut(), null_mut(), null_mut());
    let queue = clCreateCommandQueue(opencl, device, 0, null_mut());
    let mut values: Vec<f32> = (0..COUNT).map(|i| i as f32).collect();
    let (data, bytes) = (values.as_mut_ptr().cast(), COUNT * size_of::<f32>());
    let x = clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, bytes, data, null_mut());
    let y = clCreateBuffer(opencl, CL_MEM_READ_WRITE, bytes, null_mut(), null_mut());

    let mut a = 3.0_f32;
    let sizes = [COUNT as i64];
    let arguments = [x, y, (&mut a as *mut f32).cast()];
    let request = Call {
        struct_size: size_of::<Call>(),
        size_count: sizes.len(),
        sizes: sizes.as_ptr(),
        argument_count: arguments.len(),
        arguments: arguments.as_ptr(),
        scratch: null_mut(),
        scratch_bytes: 0,
        stream: queue,
    };
    call(|error| kf_kernel_attach(kernel, queue, error))?;
    call(|error| kf_kernel_prepare(kernel, sizes.as_ptr(), sizes.len(), null_mut(), error))?;
    call(|error| kf_kernel_launch(kernel, &request, error))?;
    clEnqueueReadBuffer(queue, y, 1, 0, bytes, data, 0, null_mut(), null_mut());

    let choice = create(kf_result_destroy, |out, error| kf_kernel_explain(kernel, &request, out, error))?;
    println!("{}\ny[100] = {}", text(kf_result_json(choice.0)), values[100]);
    Ok(())
}

fn main() -> Outcome<()> {
    let path = CString::new(std::env::args().nth(1).ok_or("usage: launch scale.json")?)?;
    let config = CString::new(r#"{"device": "opencl:0"}"#)?;
    let options = CString::new(r#"{"evaluations": 3}"#)?;
    unsafe {
        let context = create(kf_context_destroy, |out, error| kf_context_create(config.as_ptr(), out, error))?;
        let task = create(kf_task_destroy, |out, error| kf_task_load(context.0, path.as_ptr(), out, error))?;
        let result = create(kf_result_destroy, |out, error| {
            kf_optimize(context.0, task.0, options.as_ptr(), null_mut(), out, error)
        })?;
        println!("speedup {:.2}", kf_result_speedup(result.0));
        let kernel = create(kf_kernel_destroy, |out, error| {
            kf_kernel_create(context.0, task.0, null(), out, error)
        })?;
        launch(kernel.0)
    }
}
