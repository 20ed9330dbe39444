image: nginxinc/nginx-unprivileged:1.27
