//! The parts of kf.h and CL/cl.h that the example uses. bindgen can write the rest.

use std::ffi::c_void;
use std::os::raw::c_char;

pub type Handle = *mut c_void;
pub type Out = *mut Handle;
pub type Text = *const c_char;

#[repr(C)]
pub struct Call {
    pub struct_size: usize,
    pub size_count: usize,
    pub sizes: *const i64,
    pub argument_count: usize,
    pub arguments: *const Handle,
    pub scratch: Handle,
    pub scratch_bytes: usize,
    pub stream: Handle,
}

#[rustfmt::skip]
#[link(name = "kf")]
extern "C" {
    pub fn kf_context_create(config: Text, out: Out, error: Out) -> i32;
    pub fn kf_context_destroy(context: Handle);
    pub fn kf_task_load(context: Handle, path: Text, out: Out, error: Out) -> i32;
    pub fn kf_task_destroy(task: Handle);
    pub fn kf_optimize(context: Handle, task: Handle, options: Text, callbacks: Handle, out: Out, error: Out) -> i32;
    pub fn kf_kernel_create(context: Handle, task: Handle, options: Text, out: Out, error: Out) -> i32;
    pub fn kf_kernel_attach(kernel: Handle, stream: Handle, error: Out) -> i32;
    pub fn kf_kernel_prepare(kernel: Handle, sizes: *const i64, count: usize, scratch: *mut usize, error: Out) -> i32;
    pub fn kf_kernel_launch(kernel: Handle, call: *const Call, error: Out) -> i32;
    pub fn kf_kernel_explain(kernel: Handle, call: *const Call, out: Out, error: Out) -> i32;
    pub fn kf_kernel_destroy(kernel: Handle);
    pub fn kf_result_json(result: Handle) -> Text;
    pub fn kf_result_speedup(result: Handle) -> f64;
    pub fn kf_result_destroy(result: Handle);
    pub fn kf_error_message(error: Handle) -> Text;
    pub fn kf_error_destroy(error: Handle);
}

pub const CL_DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
pub const CL_MEM_READ_WRITE: u64 = 1;
pub const CL_MEM_COPY_HOST_PTR: u64 = 32;

#[rustfmt::skip]
#[link(name = "OpenCL")]
extern "C" {
    pub fn clGetPlatformIDs(room: u32, platforms: Out, count: *mut u32) -> i32;
    pub fn clGetDeviceIDs(platform: Handle, kind: u64, room: u32, devices: Out, count: *mut u32) -> i32;
    pub fn clCreateContext(properties: Handle, count: u32, devices: *const Handle, notify: Handle, data: Handle,
                           status: *mut i32) -> Handle;
    pub fn clCreateCommandQueue(context: Handle, device: Handle, properties: u64, status: *mut i32) -> Handle;
    pub fn clCreateBuffer(context: Handle, flags: u64, bytes: usize, data: Handle, status: *mut i32) -> Handle;
    pub fn clEnqueueReadBuffer(queue: Handle, buffer: Handle, blocks: u32, offset: usize, bytes: usize,
                               data: Handle, waits: u32, events: Handle, event: Out) -> i32;
}
