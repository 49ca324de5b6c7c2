# The source of the machine code in native.py. Names in capitals are those of record.py, and system calls.
# Each routine finds its parameters just past its end, and keeps one depth of stack for the unwinder.
.intel_syntax noprefix

.set SYS_READ, 0
.set SYS_OPEN, 2
.set SYS_CLOSE, 3
.set SYS_PAUSE, 34
.set SYS_GETPID, 39
.set SIGSEGV, 11
.set SI_CODE, 8
.set SI_ADDR, 16
.set CONTEXT_RSP, 0xa0
.set CONTEXT_RIP, 0xa8

# void handler(int number, siginfo_t *info, ucontext_t *context)
.section .handler, "ax"
    push rbx
    push rdi
    push rsi
    push rdx
    push rax
    mov rbx, [rip + record]
    mov eax, SYS_GETPID
    syscall
    cmp rax, [rip + trial_pid]
    je crashed
    cmp dword ptr [rsi + SI_CODE], 0
    jne crashed

    # A child that was sent the signal by kill() has not crashed. It dies of it, unrecorded, once we return.
    xor esi, esi
    call [rip + libc_signal]
    mov edi, [rsp + 24]
    call [rip + libc_raise]
    add rsp, 32
    pop rbx
    ret

crashed:
    lock bts dword ptr [rbx + TAKEN], 0
    jnc first
later:                                  # Other threads and processes wait, so that the first one finishes.
    mov eax, SYS_PAUSE
    syscall
    jmp later

first:
    mov [rbx + PID], eax
    movups xmm0, [rsi]
    movups [rbx + SIGINFO], xmm0
    mov rax, [rsi + SI_ADDR]
    mov [rbx + SIGINFO + SI_ADDR], rax
    mov rcx, [rdx + CONTEXT_RSP]
    mov [rbx + STACK_POINTER], rcx

    # If a bad pointer was called, undo the call, so that the unwinder finds the caller.
    cmp edi, SIGSEGV
    jne copy_maps
    cmp rax, [rdx + CONTEXT_RIP]
    jne copy_maps
    mov rax, [rcx]
    mov [rdx + CONTEXT_RIP], rax
    add qword ptr [rdx + CONTEXT_RSP], 8

copy_maps:
    xor edi, edi                        # Closing stdin frees a descriptor, should the script have used all.
    mov eax, SYS_CLOSE
    syscall
    lea rdi, [rip + maps_path]
    xor esi, esi
    mov eax, SYS_OPEN
    syscall
    mov edi, eax
    lea rsi, [rbx + MAPS]
    mov edx, SIZE - MAPS
    xor eax, eax
read_more:
    add rsi, rax
    sub rdx, rax
    mov eax, SYS_READ
    syscall
    test rax, rax
    jg read_more

    lea rdi, [rbx + FRAMES]
    mov esi, DEPTH
    call [rip + backtrace]
    pop rax
    pop rdx
    pop rsi
    pop rdi
    pop rbx
    jmp [rip + faulthandler]            # It writes the Python stack and ends the process.

maps_path:
    .asciz "/proc/self/maps"
record:
.set trial_pid, record + 8
.set backtrace, record + 16
.set libc_signal, record + 24
.set libc_raise, record + 32
.set faulthandler, record + 40

# Stands in for a helper of C++'s `throw`, and notes the stack.
.section .throw_hook, "ax"
    push rdi
    push rsi
    push rdx
    mov rdi, [rip + buffer]
    mov esi, DEPTH - 1
    call [rip + hook_backtrace]
    mov rdi, [rip + buffer]
    cdqe
    mov qword ptr [rdi + rax * 8], 0    # End the list, which may hold a deeper one from before.
    pop rdx
    pop rsi
    pop rdi
    jmp [rip + helper]

buffer:
.set hook_backtrace, buffer + 8
.set helper, buffer + 16
