//! Buffers and sub-buffers, as the application sees them.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use fabricl_format::autodiscovery::AllocTypes;
use fabricl_hal::Allocation as Purpose;
use fabricl_os::sync::Mutex;
use opencl_sys::*;

use super::allocation::{Allocation, AllocationKind, fits_host};
use super::copies::{Intent, Lease};
use super::device::DeviceMemory;
use super::home::Home;
use super::host::{HostMemory, HostSpan};
use super::image_layout::ImageLayout;
use super::mapped::Region;
use super::place::Place;
use super::pool::Source;
use super::properties::{self, Properties, check_size};
use super::shape::Shape;
use super::storage::{Placement, Storage};
use super::{BASE_ALIGN, wide};
use crate::scheduler::call_out;
use crate::{Context, Header, Kind, OpenDevice, Result, bail, ensure, error, impl_object, rank};

type Destructor = Box<dyn FnOnce() + Send>;

/// What a `cl_mem` stands for: a buffer, a sub-buffer, an image object or a host pipe.
pub struct Buffer {
    header: Header,
    flags: cl_mem_flags,
    size: usize,
    body: Body,
    image: Option<Box<ImageLayout>>,
    pub(super) mappings: Mutex<rank::Mappings, Vec<Mapping>>,
    destructors: Mutex<rank::Leaf, Vec<Destructor>>,
    context: Arc<Context>,
}

enum Body {
    Whole {
        storage: Arc<Storage>,
        properties: Box<[u64]>,
        uses_svm: bool,
    },
    /// `origin` counts from the start of the storage.
    Part {
        parent: Arc<Buffer>,
        origin: usize,
    },
    Pipe(Arc<dyn Any + Send + Sync>),
}

impl_object!(Buffer, Kind::Memory, |this| Some(&this.context));

/// A mapping that has not been unmapped.
#[derive(Clone)]
pub struct Mapping {
    /// The part of the storage.
    pub(super) shape: Shape,
    pub(super) intent: Intent,
    pub(super) host: Lease,
    /// Present if kernels are checked against it.
    pub(super) region: Option<Arc<Region>>,
}

impl Mapping {
    pub(super) fn pointer(&self) -> *mut u8 {
        match self.host.place().part(self.shape.extent()) {
            Place::Host(span) => span.as_ptr(),
            Place::Board { .. } => unreachable!("a mapping leases the host's copy"),
        }
    }
}

impl Buffer {
    /// Makes a buffer. `property_list` is pairs of key and value with a final 0, or empty.
    ///
    /// # Safety
    /// `host_ptr` must be null, or point to `size` bytes. With `CL_MEM_USE_HOST_PTR`, these must stay
    /// valid until the buffer has been dropped.
    pub unsafe fn new(
        context: &Arc<Context>,
        property_list: &[u64],
        flags: cl_mem_flags,
        size: usize,
        host_ptr: *mut u8,
    ) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise.
        unsafe { Self::create(context, property_list, flags, size, host_ptr, None) }
    }

    /// Makes a buffer, or the memory of an image.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    pub(super) unsafe fn create(
        context: &Arc<Context>,
        property_list: &[u64],
        flags: cl_mem_flags,
        size: usize,
        host_ptr: *mut u8,
        image: Option<ImageLayout>,
    ) -> Result<Arc<Self>> {
        let extra = if image.is_none() { CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT } else { 0 };
        let properties = Properties::parse(property_list, extra)?;
        properties::check_buffer_flags(flags)?;
        check_size(context.devices(), size)?;
        check_host_pointer(flags, host_ptr, size)?;
        // SAFETY: the caller's promise. Memory that is only copied from is not kept after this call.
        let mut given = (!host_ptr.is_null()).then(|| unsafe { HostMemory::new(host_ptr, size) });
        let used = given.take_if(|_| flags & CL_MEM_USE_HOST_PTR != 0);
        let uses_svm = used.as_ref().is_some_and(|memory| is_svm(context, memory.span()));

        let home = match used {
            Some(memory) => Some(adopt(context, memory, properties.location)?),
            None if flags & CL_MEM_ALLOC_HOST_PTR != 0 && properties.location.is_none() => {
                visible_home(context, size)
            }
            None => None,
        };
        let placement = Placement {
            location: properties.location,
            bank: properties.bank.unwrap_or(properties::bank_of(flags)),
            addressed: properties.addressed,
            multi_device: context.devices().len() > 1,
        };
        let storage = Storage::new(size, placement, home);
        let first = reserve(context.devices(), &storage)?;
        properties::check_bank(context, first, placement.location, placement.bank);
        if let Some(contents) = given {
            storage
                .target(first, 0..size, Intent::Overwrite)?
                .place()
                .copy_from(Place::Host(contents.span()))?;
        }
        let body = Body::Whole { storage, properties: property_list.into(), uses_svm };
        let buffer = Self::assemble(Arc::clone(context), flags, size, body, image);
        for address in buffer.board_addresses() {
            context.memory().addressed.write().insert(
                address..address + wide(size),
                Arc::downgrade(&buffer),
                None,
            );
        }
        Ok(buffer)
    }

    /// Whether this is a key that a buffer's property list may have.
    pub fn takes_property(key: u64) -> bool {
        Properties::parse(&[key, 0], CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT).is_ok()
    }

    /// Makes a sub-buffer, which aliases `size` bytes of this buffer.
    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: cl_mem_flags,
        origin: usize,
        size: usize,
    ) -> Result<Arc<Self>> {
        ensure!(
            matches!(self.body, Body::Whole { .. }) && self.image.is_none(),
            CL_INVALID_MEM_OBJECT,
            "only a buffer can have sub-buffers"
        );
        let part = self.alias(flags, origin, size, None)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "a sub-buffer cannot be empty");
        ensure!(
            origin.is_multiple_of(BASE_ALIGN),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the origin {origin} is not a multiple of {BASE_ALIGN} bytes"
        );
        Ok(part)
    }

    /// Makes a sub-buffer or an image that aliases `size` of its bytes.
    pub(super) fn alias(
        self: &Arc<Self>,
        flags: cl_mem_flags,
        origin: usize,
        size: usize,
        image: Option<ImageLayout>,
    ) -> Result<Arc<Self>> {
        let flags = properties::inherit(flags, self.flags)?;
        let origin = self.locate(&Shape::linear(origin, size)?.extent())?.start;
        let body = Body::Part { parent: Arc::clone(self), origin };
        Ok(Self::assemble(Arc::clone(&self.context), flags, size, body, image))
    }

    /// Wraps a host pipe, which has no storage.
    pub fn pipe(
        context: Arc<Context>,
        flags: cl_mem_flags,
        size: usize,
        pipe: Arc<dyn Any + Send + Sync>,
    ) -> Arc<Self> {
        Self::assemble(context, flags, size, Body::Pipe(pipe), None)
    }

    fn assemble(
        context: Arc<Context>,
        flags: cl_mem_flags,
        size: usize,
        body: Body,
        image: Option<ImageLayout>,
    ) -> Arc<Self> {
        let (mappings, destructors) = Default::default();
        Arc::new(Self {
            header: Header::default(),
            flags,
            size,
            body,
            image: image.map(Box::new),
            mappings,
            destructors,
            context,
        })
    }

    /// What [`pipe`](Self::pipe) was given, if this is a pipe.
    pub fn as_pipe(&self) -> Option<&Arc<dyn Any + Send + Sync>> {
        if let Body::Pipe(pipe) = &self.body { Some(pipe) } else { None }
    }

    /// Its layout, if it is an image.
    pub fn image(&self) -> Option<&ImageLayout> {
        self.image.as_deref()
    }

    /// Its context.
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its flags, with those that a sub-buffer inherits.
    pub fn flags(&self) -> cl_mem_flags {
        self.flags
    }

    /// The property list that it was made with.
    pub fn properties(&self) -> &[u64] {
        if let Body::Whole { properties, .. } = &self.body { properties } else { &[] }
    }

    /// The memory object whose bytes it aliases.
    pub fn parent(&self) -> Option<&Arc<Self>> {
        if let Body::Part { parent, .. } = &self.body { Some(parent) } else { None }
    }

    /// Where it starts in the buffer that owns its bytes.
    pub fn origin(&self) -> usize {
        if let Body::Part { origin, .. } = self.body { origin } else { 0 }
    }

    /// The application's memory that it uses, or null.
    pub fn host_ptr(&self) -> *mut u8 {
        let home = self
            .storage()
            .ok()
            .and_then(|storage| storage.home())
            .filter(|_| self.flags & CL_MEM_USE_HOST_PTR != 0);
        home.map_or(std::ptr::null_mut(), |home| home.span().part(self.range()).as_ptr())
    }

    /// Whether that memory is SVM.
    pub fn uses_svm(&self) -> bool {
        match &self.body {
            Body::Whole { uses_svm, .. } => *uses_svm,
            Body::Part { parent, .. } => parent.uses_svm(),
            Body::Pipe(_) => false,
        }
    }

    /// The mappings that have not been unmapped.
    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }

    /// The buffer location of the memory that it is in, or else the one that it would go to.
    pub fn location(&self) -> u32 {
        let Ok(storage) = self.storage() else { return 0 };
        let locked = storage.lock();
        let placed = locked.replica_where(self.origin(), |_| true);
        let current =
            placed.and_then(|(_, block)| block.device().memory().location_of(block.memory()));
        let device = &self.context.devices()[0];
        let default = || device.memory().location_of(storage.preferred_memory(device)?);
        current.or(storage.placement().location).or_else(default).unwrap_or(0)
    }

    /// Its address on each device of the context, if it was made to have one.
    pub fn device_addresses(&self) -> Result<Vec<u64>> {
        let storage = self.storage()?;
        ensure!(
            storage.placement().addressed && self.image.is_none(),
            CL_INVALID_OPERATION,
            "the buffer was made without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
        );
        let on = |device: &Arc<OpenDevice>| {
            let replica = storage
                .lock()
                .replica_where(0, |block| block.is_on(device))
                .map(|(_, block)| block.pointer());
            replica
                .or_else(|| storage.visible_address(device))
                .map_or(0, |address| address + wide(self.origin()))
        };
        Ok(self.context.devices().iter().map(on).collect())
    }

    /// Has `destructor` called once the buffer is gone. The last one added is called first.
    pub fn on_destruction(&self, destructor: impl FnOnce() + Send + 'static) {
        self.destructors.lock().push(Box::new(destructor));
    }

    /// Refuses a host access that the flags forbid.
    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result<()> {
        for (wanted, other_only, verb) in
            [(reads, CL_MEM_HOST_WRITE_ONLY, "read"), (writes, CL_MEM_HOST_READ_ONLY, "write")]
        {
            ensure!(
                !wanted || self.flags & (other_only | CL_MEM_HOST_NO_ACCESS) == 0,
                CL_INVALID_OPERATION,
                "the buffer's flags {:#x} forbid the host to {verb} it",
                self.flags
            );
        }
        Ok(())
    }

    pub(super) fn check_context(&self, context: &Arc<Context>) -> Result<()> {
        ensure!(
            Arc::ptr_eq(&self.context, context),
            CL_INVALID_CONTEXT,
            "the buffer and the queue have different contexts"
        );
        Ok(())
    }

    /// Refuses an image, for a command that counts bytes.
    pub(super) fn refuse_image(&self) -> Result<()> {
        ensure!(
            self.image.is_none(),
            CL_INVALID_MEM_OBJECT,
            "the memory object is an image, not a buffer"
        );
        Ok(())
    }

    pub(super) fn storage(&self) -> Result<&Arc<Storage>> {
        match &self.body {
            Body::Whole { storage, .. } => Ok(storage),
            Body::Part { parent, .. } => parent.storage(),
            Body::Pipe(_) => {
                bail!(CL_INVALID_MEM_OBJECT, "the memory object is a pipe, not a buffer")
            }
        }
    }

    /// The part of the storage that it covers.
    pub(super) fn range(&self) -> Range<usize> {
        self.origin()..self.origin() + self.size
    }

    /// The part of the storage that `range` of this buffer is.
    pub(super) fn locate(&self, range: &Range<usize>) -> Result<Range<usize>> {
        let (len, offset, size) = (range.len(), range.start, self.size);
        ensure!(
            range.end <= size,
            CL_INVALID_VALUE,
            "{len} bytes at offset {offset} do not fit in a buffer of {size} bytes"
        );
        Ok(self.origin() + range.start..self.origin() + range.end)
    }

    /// The addresses under which it is entered in its context's table.
    fn board_addresses(&self) -> Vec<u64> {
        match &self.body {
            Body::Whole { storage, .. } if storage.placement().addressed => {
                storage.lock().replicas().map(|(_, block)| block.pointer()).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        for address in self.board_addresses() {
            self.context.memory().addressed.write().remove(address);
        }
        self.mappings.get_mut().clear();
        if let Body::Whole { storage, .. } = &self.body {
            storage.close();
        }
        let destructors = std::mem::take(self.destructors.get_mut());
        if !destructors.is_empty() {
            call_out(&self.context, || {
                destructors.into_iter().rev().for_each(|destructor| destructor())
            });
        }
    }
}

fn check_host_pointer(flags: cl_mem_flags, host_ptr: *mut u8, size: usize) -> Result<()> {
    let wanted = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure!(
        wanted != host_ptr.is_null(),
        CL_INVALID_HOST_PTR,
        "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, but it is {host_ptr:p} and the flags are {flags:#x}"
    );
    ensure!(
        fits_host(wide(host_ptr.addr()), size),
        CL_INVALID_HOST_PTR,
        "the {size} bytes at {host_ptr:p} are not in the host's memory"
    );
    Ok(())
}

fn is_svm(context: &Context, span: HostSpan<'_>) -> bool {
    context
        .memory()
        .describe(wide(span.as_ptr().addr()))
        .is_some_and(|(_, found)| found.kind == AllocationKind::Svm)
}

/// The home of a buffer over the application's memory. Boards use SVM and USM in place, if their
/// kernels reach it.
fn adopt(context: &Context, memory: HostMemory, location: Option<u32>) -> Result<Home> {
    let address = wide(memory.span().as_ptr().addr());
    let Some(allocation) = context.memory().find(address) else {
        return Ok(Home::Application(memory));
    };
    let range = allocation
        .range_at(address, memory.span().len())
        .map_err(|error| error.with_code(CL_INVALID_BUFFER_SIZE))?;
    allocation.watch().iter().for_each(|watch| watch.stop());
    let reaches = |device: &Arc<OpenDevice>| device.memory().reaches_host(None, AllocTypes::HOST);
    Ok(if location.is_some() || !context.devices().iter().all(reaches) {
        Home::Application(memory)
    } else {
        Home::Visible(allocation, range)
    })
}

/// Host memory that all the context's boards can use in place, if they offer any.
fn visible_home(context: &Context, size: usize) -> Option<Home> {
    let devices = context.devices();
    if !devices.iter().all(|device| {
        device.memory().offers_host_memory() && device.memory().reaches_host(None, AllocTypes::HOST)
    }) {
        return None;
    }
    // Libraries pin such memory and run out of it early. An ordinary buffer does the same job with copies.
    let piece = context
        .memory()
        .pools
        .allocate(Source::visible_to(devices), size, BASE_ALIGN, Purpose::Buffer)
        .ok()?;
    Some(Home::Visible(Arc::new(Allocation::on_host(AllocationKind::Host, piece)), 0..size))
}

/// Takes at once the room that a new buffer must have: in its location on one board, or for its
/// addresses on all. Returns the board that its first contents should go to.
fn reserve<'a>(
    devices: &'a [Arc<OpenDevice>],
    storage: &Arc<Storage>,
) -> Result<&'a Arc<OpenDevice>> {
    let place = |device: &Arc<OpenDevice>| -> Result<Option<Lease>> {
        let size = storage.size();
        let memory = match storage.placement().location {
            Some(location) => properties::memory_at(device, location)?,
            None => device.memory().default_for(size).ok_or_else(|| {
                error!(
                    CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "no memory of {} holds {size} bytes",
                    device.device().name()
                )
            })?,
        };
        let (mut locked, site) = storage
            .lock_in(device, memory)?
            .map_err(|_| DeviceMemory::full(device, memory, size))?;
        // A kernel may follow an address that it was never told of, so the contents must be there.
        storage
            .placement()
            .addressed
            .then(|| locked.acquire(site, 0..size, Intent::Modify))
            .transpose()
    };
    let Placement { location, addressed, .. } = storage.placement();
    if addressed {
        for device in
            devices.iter().rev().filter(|device| storage.visible_address(device).is_none())
        {
            place(device)?;
        }
    } else if location.is_some() {
        let mut refusal: Option<crate::Error> = None;
        for device in devices {
            match place(device) {
                Ok(_) => return Ok(device),
                // That a memory is full says more than that another board lacks it.
                Err(error) => {
                    refusal = refusal
                        .filter(|earlier| earlier.code() != CL_INVALID_PROPERTY)
                        .or(Some(error))
                }
            }
        }
        refusal.map_or(Ok(()), Err)?;
    }
    Ok(&devices[0])
}
