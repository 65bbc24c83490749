/* Makes system calls whose arguments and results are known. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void ignore(int number)
{
    (void)number;
}

__attribute__((noipa)) static int in_child(void)
{
    return chdir("/") + 1;
}

int main(int argc, char **argv)
{
    char path[256] = "/nowhere/";
    if (argc > 1 && strcmp(argv[1], "wait") == 0) {
        memset(path + strlen(path), 'x', 100);
        while (access(path, F_OK))
            usleep(20000);
    }
    if (argc > 1)
        return in_child() != 1;
    int fd = open("made.txt", O_WRONLY | O_CREAT | O_TRUNC, 0640);
    if (write(dup(fd), "hello", 5) != 5)
        return 1;
    strcat(path, "a\"\033[2J");
    if (!access(path, R_OK | W_OK))
        return 1;
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    usleep(150000);
    for (int i = 0; i < 5; i++) {
        if (fork() == 0) {
            in_child();
            execl(argv[0], argv[0], "child", NULL);
        }
        wait(NULL);
    }
    return 0;
}
