/* Preloaded, this has a process see a processor with AVX2 and nothing newer, which caps even the
 * libraries that have no setting for it. Linux makes each CPUID fault, and the handler answers. */
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXTENDED_FEATURES 7

static long
allow_cpuid (int is_allowed)
{
  return syscall (SYS_arch_prctl, ARCH_SET_CPUID, is_allowed);
}

static void
answer (int number, siginfo_t *info, void *context)
{
  greg_t *registers = ((ucontext_t *) context)->uc_mcontext.gregs;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  const unsigned char *code = (const unsigned char *) registers[REG_RIP];
  unsigned leaf = registers[REG_RAX], part = registers[REG_RCX], a, b, c, d;

  /* Any other fault comes again, and ends the process. */
  if (info->si_code != SI_KERNEL || code[0] != 0x0f || code[1] != 0xa2)
    return (void) signal (number, SIG_DFL);
  allow_cpuid (1);
  __cpuid_count (leaf, part, a, b, c, d);
  allow_cpuid (0);
  if (leaf == EXTENDED_FEATURES)
    {
      b &= part == 0 ? bit_BMI | bit_AVX2 | bit_BMI2 : 0;
      a = c = d = 0;
    }
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__ ((constructor)) static void
start (void)
{
  sigaction (SIGSEGV, &(struct sigaction){ .sa_sigaction = answer, .sa_flags = SA_SIGINFO }, NULL);
  if (allow_cpuid (0) != 0)
    {
      perror ("AVX-512 cannot be hidden");
      exit (EXIT_FAILURE);
    }
}
